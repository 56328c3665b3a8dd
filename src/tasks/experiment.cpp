#include "tasks/experiment.h"

#include <fmt/format.h>

#include "core/terminal.h"
#include "tasks/enhance_experiment.h"
#include "tasks/image_experiment.h"

namespace tutti {

std::vector<Monitor> loss_monitors(const LossSet& losses) {
  std::vector<Monitor> monitors;
  for (const Metric& term : losses.describe(std::vector<double>(losses.term_count()))) {
    monitors.push_back({term.name});
  }
  return monitors;
}

Domain check_outline(const Table& recipe, bool task_required) {
  for (const char* key :
       {"task", "seed", "data", "model", "loss", "optimizer", "schedule", "train", "extends"}) {
    recipe.has(key);
  }
  recipe.finish();
  if (!task_required && !recipe.has("task")) return Domain::Waveforms;
  const std::string task = recipe.choice("task", kRequired, {"enhance", "classify", "segment"});
  if (task == "enhance") return Domain::Waveforms;
  return task == "classify" ? Domain::Classes : Domain::Masks;
}

std::unique_ptr<Experiment> read_experiment(const Table& recipe,
                                            std::optional<Benchmark> benchmark) {
  const Domain domain = check_outline(recipe, !benchmark);
  return domain == Domain::Waveforms ? read_enhance_experiment(recipe, benchmark)
                                     : read_image_experiment(recipe, domain, benchmark);
}

Survey usable_data(Experiment& experiment, FileIndex& index) {
  Survey survey = experiment.survey(index, Scrutiny::Usual);
  survey.announce();
  notice(fmt::format("data: {} for training, {} for validation", survey.train, survey.valid));
  return survey;
}

void check_validation(Survey& survey, const TrainOptions& options) {
  if (survey.valid_files > 0 || !survey.problems.empty()) return;
  if (options.early_stop || options.schedule.needs_validation()) {
    survey.problems.push_back(
        fmt::format("{} needs validation data; add [data.valid] or data.valid_fraction",
                    options.early_stop ? "train.early_stop" : "the plateau schedule"));
  } else {
    survey.warnings.emplace_back(
        "without [data.valid] or data.valid_fraction nothing is validated, and the best model is "
        "simply the last");
  }
}

}  // namespace tutti
