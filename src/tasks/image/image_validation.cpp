#include "tasks/image/image_validation.h"

#include <map>

#include "ops/reduce/class_counts.h"
#include "ops/reduce/example_sums.h"
#include "tasks/image/image_task.h"

namespace tutti::tasks {

Index ImageValidation::row_width() const {
  return losses_.term_count() + (task().dense ? 3 * model_.class_count() : 2);
}

std::span<const double> ImageValidation::row(std::span<const double> scores, Index image) const {
  return scores.subspan(image * row_width(), row_width());
}

engine::Measurement ImageValidation::load(Index group, const Evaluator& planner) const {
  const Index examples = images_in(group);
  std::vector<std::vector<float>> inputs(2);
  for (Index i = 0; i < examples; ++i)
    pack(images_.load(group * group_ + i), model_.class_count(), inputs);

  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value pixels = graph->input(model_.input_shape(examples));
  const Value targets = graph->input(model_.target_shape(examples));
  const Value logits = model_.model.build(pixels);
  const Value predicted = ops::predicted_classes(logits);
  const bool masks = task().dense;
  const Value outcome =
      masks ? ops::class_counts(predicted, targets, model_.class_count()) : predicted;
  graph->keep(outcome);
  std::vector<Value> terms;
  for (Index i = 0; i < examples; ++i) {
    terms.push_back(losses_.build(ops::take_example(logits, i), ops::take_example(targets, i)));
  }
  const auto plan = std::make_shared<Plan>(planner.plan(std::move(graph)));
  return [=, this, fed = std::move(inputs)](
             Evaluator& evaluator, const std::function<void()>& /*go_on*/) -> engine::Score {
    evaluator.run(std::move(*plan), fed);
    return [rows = rows_of(evaluator, terms, outcome, fed[1])] { return rows; };
  };
}

engine::ValidationMemory ImageValidation::memory(const DeviceTraits& traits) const {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  graph->keep(model_.model.build(graph->input(model_.input_shape(images_in(0)))));
  const Plan plan = make_plan(std::move(graph), traits, 1);
  return {plan.arena_bytes, plan.workload.fed_bytes};
}

std::vector<double> ImageValidation::rows_of(const Evaluator& evaluator,
                                             const std::vector<Value>& terms, Value outcome,
                                             const std::vector<float>& labels) const {
  const bool masks = task().dense;
  const Index examples = std::ssize(terms);
  const std::vector<double> counts =
      masks ? evaluator.read<double>(outcome) : std::vector<double>();
  const std::vector<float> classes = masks ? std::vector<float>() : evaluator.read(outcome);
  const Index each = std::ssize(counts) / examples;
  std::vector<double> rows;
  for (Index i = 0; i < examples; ++i) {
    for (const double term : evaluator.read<double>(terms[i])) rows.push_back(term);
    rows.insert(rows.end(), counts.begin() + i * each, counts.begin() + (i + 1) * each);
    if (!masks) rows.insert(rows.end(), {labels[i], classes[i]});
  }

  return rows;
}

evaluate::Preview ImageValidation::preview(Index file, Evaluator& evaluator) const {
  std::vector<std::vector<float>> inputs(2);
  pack(images_.load(file), model_.class_count(), inputs);
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value predicted =
      ops::predicted_classes(model_.model.build(graph->input(model_.input_shape(1))));
  graph->keep(predicted);
  evaluator.run(std::move(graph), std::span(inputs).first(1));

  const data::ImageFormat& format = model_.format;
  const data::ImageSize size = task().dense ? format.size : data::ImageSize{1, 1};
  return evaluate::ImagePreview{data::picture_of(inputs[0], format),
                                {size, 1, inputs[1]},
                                {size, 1, evaluator.read(predicted)}};
}

void ImageValidation::add_counts(std::span<const double> row, std::vector<Index>& counts) const {
  const std::span<const double> rest = row.subspan(losses_.term_count());
  if (task().dense) {
    for (std::size_t i = 0; i < rest.size(); ++i) counts[i] += static_cast<Index>(rest[i]);
    return;
  }
  const auto label = static_cast<Index>(rest[0]);
  const auto predicted = static_cast<Index>(rest[1]);
  counts[3 * label] += label == predicted ? 1 : 0;
  ++counts[3 * predicted + 1];
  ++counts[3 * label + 2];
}

Metrics ImageValidation::summarise(std::span<const double> scores) const {
  std::vector<Metrics> losses;
  std::vector<Index> counts(3 * model_.class_count());
  for (Index i = 0; i < images_.size(); ++i) {
    losses.push_back(losses_.describe(row(scores, i)));
    add_counts(row(scores, i), counts);
  }
  Metrics metrics = mean_of(losses);
  for (const Metric& score : scores_of(task(), counts)) metrics.push_back(score);
  return metrics;
}

evaluate::ScoreDetails ImageValidation::details(std::span<const double> scores) const {
  const Index classes = model_.class_count();
  evaluate::ScoreDetails details{.classes = model_.format.classes};
  std::map<std::pair<Index, Index>, Index> cells;
  for (Index i = 0; i < images_.size(); ++i) {
    const std::span<const double> own = row(scores, i);
    Metrics metrics = losses_.describe(own);
    if (task().dense) {
      std::vector<Index> counts(3 * classes);
      add_counts(own, counts);
      for (const Metric& score : scores_of(task(), counts)) metrics.push_back(score);
    } else {
      const std::span<const double> pair = own.last(2);
      metrics.insert(metrics.end(), {{"label", pair[0]}, {"predicted", pair[1]}});
      ++cells[{static_cast<Index>(pair[0]), static_cast<Index>(pair[1])}];
    }
    details.files.push_back({images_.origin(i), std::move(metrics)});
  }
  for (const auto& [cell, count] : cells)
    details.confusion.push_back({cell.first, cell.second, count});
  return details;
}

}  // namespace tutti::tasks
