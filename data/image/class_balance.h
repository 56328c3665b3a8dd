// Compares the class counts of a corpus's splits.
#pragma once

#include "data/image/image_corpus.h"

namespace tutti::data {

/// Adds to the corpus's problems and warnings. Without counts it does nothing.
void check_class_balance(ImageCorpus& corpus, Target target);

}  // namespace tutti::data
