#include "tasks/experiment.h"

#include <fmt/format.h>

#include "core/terminal.h"
#include "tasks/enhance/enhance_experiment.h"
#include "tasks/image/image_experiment.h"

namespace tutti::tasks {

namespace {

struct ExperimentType {
  const models::TaskType* task;
  std::unique_ptr<Experiment> (*read)(const recipe::Table&, const models::TaskType&,
                                      std::optional<Benchmark>);
};

constexpr auto kExperiments = std::to_array<ExperimentType>({
    {&models::kEnhance, read_enhance_experiment},
    {&models::kClassify, read_image_experiment},
    {&models::kSegment, read_image_experiment},
});

}  // namespace

void Experiment::validate_with(const std::vector<std::string>& scorers) {
  if (!scorers.empty()) throw InputError("--external scores audio, and this recipe is for images");
}

std::vector<engine::Monitor> loss_monitors(const losses::LossSet& losses) {
  std::vector<engine::Monitor> monitors;
  for (const Metric& term : losses.describe(std::vector<double>(losses.term_count()))) {
    monitors.push_back({term.name});
  }
  return monitors;
}

std::unique_ptr<Experiment> read_experiment(const recipe::Table& recipe,
                                            std::optional<Benchmark> benchmark) {
  const models::TaskType& type = models::read_task(recipe, !benchmark);
  return std::ranges::find(kExperiments, &type, &ExperimentType::task)
      ->read(recipe, type, benchmark);
}

Survey usable_data(Experiment& experiment, data::FileIndex& index) {
  Survey survey = experiment.survey(index, data::Scrutiny::Usual);
  survey.announce();
  notice(fmt::format("data: {} for training, {} for validation", survey.train, survey.valid));
  return survey;
}

void check_validation(Survey& survey, const engine::TrainOptions& options) {
  if (survey.valid_files > 0 || !survey.problems.empty()) return;
  if (options.early_stop || options.needs_validation()) {
    survey.problems.push_back(
        fmt::format("{} needs validation data; add [data.valid] or data.valid_fraction",
                    options.early_stop ? "train.early_stop" : "the plateau schedule"));
  } else {
    survey.warnings.emplace_back(
        "without [data.valid] or data.valid_fraction nothing is validated, and the best model is "
        "simply the last");
  }
}

}  // namespace tutti::tasks
