#include "tasks/enhance/enhance_experiment.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/duration.h"
#include "core/terminal.h"
#include "data/audio/io/audio_writer.h"
#include "sound/level_meter.h"
#include "tasks/enhance/enhance_task.h"
#include "tasks/enhance/enhance_validation.h"

namespace tutti::tasks {
namespace {

std::string split_text(const data::Split& split) {
  return fmt::format("{} ({})", counted(std::ssize(split.recordings), "file"),
                     duration_text(split.seconds()));
}

data::DataFile data_file(const std::string& name, const data::Clip& clip) {
  return {name + clip.segment_text(), clip.path_text()};
}

void list_noise(const data::NoiseSource& source, const std::string& folder,
                std::vector<data::DataFile>& files) {
  const auto* recorded = std::get_if<std::vector<data::NoiseFile>>(&source.sound);
  if (recorded == nullptr) return;
  for (const auto& [name, clip, speech] : *recorded) {
    if (speech) {
      files.push_back(data_file(fmt::format("{}clean/{}", folder, name), *speech));
      files.push_back(data_file(fmt::format("{}noisy/{}", folder, name), clip));
    } else {
      files.push_back(data_file(folder + clip.path().filename().string(), clip));
    }
  }
}

void list_files(const data::Split& split, const char* title, std::vector<data::DataFile>& files) {
  for (const auto& [name, clean, noisy, weight] : split.recordings) {
    // Entries are merged by name, so nothing else would tell which weight a file has.
    const std::string weighted = weight == 1 ? "" : fmt::format(" with weight {}", weight);
    files.push_back(data_file(fmt::format("{}/clean/{}{}", title, name, weighted), clean));
    if (noisy) files.push_back(data_file(fmt::format("{}/noisy/{}", title, name), *noisy));
  }
  for (std::size_t source = 0; source < split.noise.size(); ++source) {
    list_noise(split.noise[source], fmt::format("{}/noise {}/", title, source + 1), files);
  }
  for (std::size_t step = 0; step < split.responses.size(); ++step) {
    for (const data::Clip& clip : split.responses[step]) {
      files.push_back(data_file(
          fmt::format("{}/augment {}/{}", title, step + 1, clip.path().filename().string()), clip));
    }
  }
}

/// The median over some examples from all over an epoch, in whole decibels.
double input_level_db(const EnhanceRecipe& recipe, const data::Split& split) {
  const data::Segments segments = segments_of(recipe, split);
  const Index count = std::min<Index>(segments.size(), 64);
  const Index channels = recipe.data.channels.count;
  std::vector<double> levels;
  for (Index i = 0; i < count; ++i) {
    LevelMeter meter(channels, recipe.data.sample_rate);
    meter.add(separated(segments.load(1, i * segments.size() / count).noisy, channels));
    if (const auto db = meter.level_db())
      levels.push_back(std::clamp(std::round(*db), -200.0, 200.0));
  }
  std::ranges::sort(levels);
  return levels.empty() ? kUsualLevelDb : levels[levels.size() / 2];
}

/// Whether some input lacks treble that its target has.
bool restores_treble(const data::DataOptions& options, const data::Split& split) {
  const auto cuts = [](const data::AugmentStep& step) {
    return step.probability > 0 && step.change->cuts_treble();
  };
  const auto is_narrow = [&](const data::Recording& pair) {
    return pair.noisy &&
           pair.noisy->info().rate < std::min(pair.clean.info().rate, options.sample_rate);
  };
  return std::ranges::any_of(options.train.augment, cuts) ||
         std::ranges::any_of(split.recordings, is_narrow);
}

class EnhanceExperiment final : public Experiment {
 public:
  EnhanceExperiment(recipe::Table table, EnhanceRecipe recipe)
      : table_(std::move(table)), recipe_(std::move(recipe)) {}

  const engine::TrainOptions& options() const override { return recipe_.train; }

  void validate_with(const std::vector<std::string>& scorers) override {
    if (!scorers.empty()) external_.emplace(scorers, recipe_.losses);
    const engine::Monitor& monitor = recipe_.train.monitor;
    if (!monitor.external || (external_ && std::ranges::count(external_->scorers(), monitor.metric,
                                                              &evaluate::ExternalScorer::name) > 0))
      return;
    std::string own;
    for (const engine::Monitor& each : enhance_monitors(recipe_.losses))
      own += ", valid." + each.metric;
    table_.table("train").fail("monitor",
                               fmt::format("is valid.{0}, which needs --external {0}=COMMAND at "
                                           "every start and resume. Without that there are {1}",
                                           monitor.metric, own.substr(2)));
  }

  Survey survey(data::FileIndex& index, data::Scrutiny scrutiny) override {
    const data::Corpus& corpus = corpus_.emplace(data::index_corpus(recipe_.data, index, scrutiny));
    Survey survey(corpus);
    survey.train_files = std::ssize(corpus.train.recordings);
    survey.valid_files = std::ssize(corpus.valid.recordings);
    survey.train = split_text(corpus.train);
    survey.valid = split_text(corpus.valid);
    if (!recipe_.losses.moves_silence()) {
      survey.warnings.emplace_back(
          "no loss of the recipe gives a silent estimate a gradient; add [loss.l1]");
    }
    if (survey.problems.empty() &&
        recipe_.model.value().normalization() != models::Normalization::Running) {
      training_.level_db = input_level_db(recipe_, corpus.train);
    }
    training_.extends_bandwidth = restores_treble(recipe_.data, corpus.train);
    if (external_ && survey.valid_files == 0 && survey.problems.empty()) {
      survey.problems.emplace_back(
          "--external needs validation data; add [data.valid] or data.valid_fraction");
    }
    check_validation(survey, recipe_.train);
    list_files(corpus.train, "train", survey.files);
    list_files(corpus.valid, "valid", survey.files);
    return survey;
  }

  const ParameterLayout& parameters() const override { return recipe_.model.value().parameters(); }

  const ParameterLayout& trained_parameters() const override { return recipe_.trained; }

  std::optional<infer::ModelCost> model_cost() const override {
    return infer::cost_of(recipe_.model.value());
  }

  std::string model_recipe() const override {
    return infer::model_recipe(recipe_.model.value(), recipe_.data.channels, training_);
  }

  std::vector<TrainingSample> samples(Index count) const override {
    const auto writer = [&](const Samples& signal) {
      const data::Audio audio{recipe_.data.sample_rate,
                              separated(signal, recipe_.data.channels.count)};
      return [audio](const Destination& to) {
        data::write_audio(to, audio, data::float_wav_format());
      };
    };
    const data::Segments segments = segments_of(recipe_, corpus_.value().train);
    std::vector<TrainingSample> samples(std::min(count, segments.size()));
    for (Index i = 0; i < std::ssize(samples); ++i) {
      const data::Example example =
          segments.load(1, shuffled(i, segments.size(), recipe_.train.seed, 1));
      samples[i] = {example.origin,
                    {{"noisy.wav", writer(example.noisy)}, {"clean.wav", writer(example.clean)}}};
    }
    return samples;
  }

  std::unique_ptr<engine::Task> make_task() override {
    if (!corpus_) return std::make_unique<GeneratedTask>(recipe_);
    auto task = std::make_unique<EnhanceTask>(recipe_, std::move(*corpus_), training_.level_db,
                                              external_ ? &*external_ : nullptr);
    scoring_ = task->validation();
    return task;
  }

  const evaluate::Scoring* scoring() const override { return scoring_; }

  bool has_test_split() const override { return recipe_.data.test.has_value(); }

  std::vector<std::string> scored_keys(const std::string& split,
                                       const recipe::Table& /*model_recipe*/) const override {
    const recipe::Table data = table_.table("data");
    std::vector<std::string> keys{"data.sample_rate", "data.channel_mode", "data.channels",
                                  "data.check_pairs"};
    const bool inherits =
        !data.has(split) || !(data.table(split).has("noisy") || data.table(split).has("augment"));
    if (inherits) keys.insert(keys.end(), {"data.degrade_validation", "data.train.augment"});
    return keys;
  }

  void evaluate(const EvaluationRequest& request, evaluate::Evaluation& result) override {
    // The training data is needed only if the split is held out of it.
    data::DataOptions wanted = recipe_.data;
    const auto own = request.split == ScoredSplit::Test ? wanted.test : wanted.valid;
    wanted.valid = wanted.test = std::nullopt;
    if (own) {
      wanted.train = *own;
      wanted.hold_out.reset();
    }
    // The files of training's other changes may be gone.
    if (!own) {
      std::erase_if(wanted.train.augment, [&](const data::AugmentStep& step) {
        return !wanted.degrade_validation || !step.change->degrades();
      });
    }
    wanted.cache_bytes = 0;
    data::FileIndex index = data::FileIndex::cached();
    data::Corpus corpus = data::index_corpus(wanted, index);
    corpus.announce();
    evaluate::AudioEvaluation(data::WholeFiles(std::move(own ? corpus.train : corpus.valid)),
                              recipe_.losses, table_, recipe_.train.timeout_seconds, request.audio)
        .run(request.model, request.devices, result);
  }

 private:
  recipe::Table table_;
  EnhanceRecipe recipe_;
  const evaluate::Scoring* scoring_ = nullptr;
  std::optional<data::Corpus> corpus_;
  std::optional<evaluate::ExternalScores> external_;
  infer::TrainedOn training_;
};

}  // namespace

std::unique_ptr<Experiment> read_enhance_experiment(const recipe::Table& recipe,
                                                    const models::TaskType& /*task*/,
                                                    std::optional<Benchmark> benchmark) {
  return std::make_unique<EnhanceExperiment>(
      recipe, benchmark
                  ? EnhanceRecipe::for_benchmark(recipe, benchmark->steps, benchmark->loss_only)
                  : EnhanceRecipe::for_training(recipe));
}

}  // namespace tutti::tasks
