// The sections of report.html that show a gallery.
#pragma once

#include "report/samples/gallery.h"

namespace tutti::report {

std::string items_html(const Gallery& gallery);

/// A table, or for many classes a picture and the commonest mistakes. Empty without a matrix.
std::string confusion_html(const Gallery& gallery);

}  // namespace tutti::report
