#include "tasks/enhance_validation.h"

#include "metrics/sdr.h"

namespace tutti {
namespace {

// What follows the loss's terms in an example's row.
enum Column : Index { kHasSiSdr, kSiSdr, kNoisySiSdr, kColumns };

}  // namespace

Index EnhanceValidation::width() const { return losses_.term_count() + kColumns; }

std::vector<double> EnhanceValidation::measure(Index example, Evaluator& evaluator) const {
  const auto [noisy, clean, origin] = files_.load(example);
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Shape shape{1, std::ssize(clean), 1};
  const Value estimate = model_.build(graph->input(shape));
  graph->keep(estimate);
  const Value terms = losses_.build(estimate, graph->input(shape));
  evaluator.run(std::move(graph), std::vector{noisy, clean});

  std::vector<double> row = evaluator.read<double>(terms);
  const std::optional<double> enhanced = si_sdr(clean, evaluator.read(estimate));
  row.insert(row.end(),
             {enhanced ? 1.0 : 0.0, enhanced.value_or(0), si_sdr(clean, noisy).value_or(0)});
  return row;
}

Preview EnhanceValidation::preview(Index file, Evaluator& evaluator) const {
  const auto [noisy, clean, origin] = files_.load(file);
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value estimate = model_.build(graph->input({1, std::ssize(clean), 1}));
  graph->keep(estimate);
  evaluator.run(std::move(graph), {&noisy, 1});
  const Index rate = files_.rate();
  return AudioPreview{{rate, {noisy}}, {rate, {evaluator.read(estimate)}}, {rate, {clean}}};
}

Metrics EnhanceValidation::summarise(std::span<const double> table) const {
  std::vector<Metrics> examples;
  for (ScoreDetails::File& file : details(table).files) examples.push_back(std::move(file.metrics));
  return mean_of(examples);
}

ScoreDetails EnhanceValidation::details(std::span<const double> table) const {
  ScoreDetails details;
  for (Index i = 0; i < size(); ++i) {
    const std::span<const double> row = table.subspan(i * width(), width());
    const std::span<const double> scores = row.last(kColumns);
    const auto if_defined = [&](double value) {
      return scores[kHasSiSdr] != 0 ? std::optional(value) : std::nullopt;
    };
    Metrics metrics = losses_.describe(row);
    metrics.push_back({"si_sdr", if_defined(scores[kSiSdr])});
    metrics.push_back({"si_sdr_gain", if_defined(scores[kSiSdr] - scores[kNoisySiSdr])});
    details.files.push_back({files_.path(i), std::move(metrics)});
  }
  return details;
}

}  // namespace tutti
