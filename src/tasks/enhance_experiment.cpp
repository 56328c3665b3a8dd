#include "tasks/enhance_experiment.h"

#include <fmt/core.h>

#include "core/duration.h"
#include "core/terminal.h"
#include "tasks/enhance_task.h"
#include "tasks/enhance_validation.h"

namespace tutti {
namespace {

std::string split_text(const Split& split) {
  return fmt::format("{} ({})", counted(std::ssize(split.recordings), "file"),
                     duration_text(split.seconds()));
}

void list_files(const Split& split, const char* title, std::vector<DataFile>& files) {
  for (const auto& [name, clean, noisy] : split.recordings) {
    files.push_back({fmt::format("{}/clean/{}", title, name), clean.path()});
    if (noisy) files.push_back({fmt::format("{}/noisy/{}", title, name), noisy->path()});
  }
  for (std::size_t source = 0; source < split.noise.size(); ++source) {
    const std::string folder = fmt::format("{}/noise {}/", title, source + 1);
    if (const auto* clips = std::get_if<std::vector<Clip>>(&split.noise[source])) {
      for (const Clip& clip : *clips) {
        files.push_back({folder + clip.path().filename().string(), clip.path()});
      }
    }
  }
}

class EnhanceExperiment final : public Experiment {
 public:
  explicit EnhanceExperiment(EnhanceRecipe recipe) : recipe_(std::move(recipe)) {}

  const TrainOptions& options() const override { return recipe_.train; }

  Survey survey(Scrutiny scrutiny) override {
    const Corpus& corpus = corpus_.emplace(index_corpus(recipe_.data, scrutiny));
    Survey survey{.train_files = std::ssize(corpus.train.recordings),
                  .valid_files = std::ssize(corpus.valid.recordings),
                  .train = split_text(corpus.train),
                  .valid = split_text(corpus.valid),
                  .problems = corpus.problems,
                  .warnings = corpus.warnings};
    if (!recipe_.losses.moves_silence()) {
      survey.warnings.emplace_back(
          "the recipe has no waveform loss, and the STFT loss gives a silent estimate no gradient; "
          "add [loss.l1]");
    }
    check_validation(survey, recipe_.train);
    list_files(corpus.train, "train", survey.files);
    list_files(corpus.valid, "valid", survey.files);
    return survey;
  }

  const ParameterLayout& parameters() const override { return recipe_.model.value().parameters(); }

  std::string model_recipe() const override {
    return tutti::model_recipe(recipe_.model.value(), recipe_.data.sample_rate);
  }

  std::unique_ptr<Task> make_task() override {
    if (!corpus_) return std::make_unique<GeneratedTask>(recipe_);
    return std::make_unique<EnhanceTask>(recipe_, std::move(*corpus_));
  }

  bool has_test_split() const override { return recipe_.data.test.has_value(); }

  std::unique_ptr<Scoring> make_scoring(ScoredSplit split, const Table& /*model_recipe*/) override {
    // The training data is needed only if the split is held out of it.
    DataOptions wanted = recipe_.data;
    const auto own = split == ScoredSplit::Test ? wanted.test : wanted.valid;
    wanted.valid = wanted.test = std::nullopt;
    if (own) {
      wanted.train = *own;
      wanted.valid_fraction.reset();
    }
    Corpus corpus = index_corpus(wanted, Scrutiny::Headers);
    refuse_problems(corpus.problems);
    return std::make_unique<EnhanceValidation>(
        recipe_.model.value(), recipe_.losses,
        WholeFiles(std::move(own ? corpus.train : corpus.valid)));
  }

 private:
  EnhanceRecipe recipe_;
  std::optional<Corpus> corpus_;
};

}  // namespace

std::unique_ptr<Experiment> read_enhance_experiment(const Table& recipe,
                                                    std::optional<Benchmark> benchmark) {
  return std::make_unique<EnhanceExperiment>(
      benchmark ? EnhanceRecipe::for_benchmark(recipe, benchmark->steps, benchmark->loss_only)
                : EnhanceRecipe::for_training(recipe));
}

}  // namespace tutti
