// Pictures of masks and of a confusion matrix.
#pragma once

#include <span>

#include "data/image/image.h"
#include "evaluate/scoring.h"

namespace tutti::report {

/// `image` in grey, tinted and outlined where `mask` has a class above 0, and hatched where it is
/// negative.
data::Image overlay(const data::Image& image, const data::Image& mask);

/// A row for each true class, coloured by the share of it that each column took. Where classes
/// outnumber the pixels, a pixel shows its largest share.
data::Image confusion_picture(std::span<const evaluate::Confusion> cells, Index classes);

/// How many examples each class has.
std::vector<Index> row_totals(std::span<const evaluate::Confusion> cells, Index classes);

}  // namespace tutti::report
