#include "metrics/class_scores.h"

namespace tutti::metrics {
namespace {

double share(Index part, Index whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// The mean of score(right, predicted, actual) over the classes from `first` on that take part.
template <class Score>
std::optional<double> over_classes(std::span<const Index> counts, std::size_t first, Score score) {
  double total = 0;
  double classes = 0;
  for (std::size_t i = 3 * first; i < counts.size(); i += 3) {
    if (counts[i + 1] + counts[i + 2] == 0) continue;
    total += score(counts[i], counts[i + 1], counts[i + 2]);
    ++classes;
  }
  return classes > 0 ? std::optional(total / classes) : std::nullopt;
}

double dice(Index right, Index predicted, Index actual) {
  return share(2 * right, predicted + actual);
}

}  // namespace

Metrics classification_scores(std::span<const Index> counts) {
  Index all_right = 0;
  Index all = 0;
  for (std::size_t i = 0; i < counts.size(); i += 3) {
    all_right += counts[i];
    all += counts[i + 2];
  }
  const auto mean = [&](auto score) {
    return over_classes(counts, counts.size() == 6 ? 1 : 0, score).value_or(0);
  };
  return {{"accuracy", share(all_right, all)},
          {"precision",
           mean([](Index right, Index predicted, Index) { return share(right, predicted); })},
          {"recall", mean([](Index right, Index, Index actual) { return share(right, actual); })},
          {"f1", mean(dice)}};
}

Metrics overlap_scores(std::span<const Index> counts) {
  const auto iou = [](Index right, Index predicted, Index actual) {
    return share(right, predicted + actual - right);
  };
  return {{"dice", over_classes(counts, 1, dice)}, {"iou", over_classes(counts, 1, iou)}};
}

}  // namespace tutti::metrics
