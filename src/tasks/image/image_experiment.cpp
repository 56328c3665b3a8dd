#include "tasks/image/image_experiment.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/terminal.h"
#include "data/image/io/image_file.h"
#include "engine/measure_all.h"
#include "tasks/image/image_task.h"
#include "tasks/image/image_validation.h"
#include "weights/model_file.h"
#include "weights/state_dict.h"

namespace tutti::tasks {
namespace {

std::vector<engine::Monitor> monitors_of(const models::TaskType& task,
                                         const losses::LossSet& losses) {
  std::vector<engine::Monitor> monitors = loss_monitors(losses);
  for (const Metric& score : scores_of(task, {})) monitors.push_back({score.name, true});
  return monitors;
}

std::string split_text(const data::ImageSplit& split) {
  return counted(std::ssize(split.entries), "image");
}

void list_files(const data::ImageSplit& split, const char* title,
                std::vector<data::DataFile>& files) {
  for (const data::ImageEntry& entry : split.entries) {
    const std::string name = fmt::format("{}/{}", title, entry.name);
    const bool read = !entry.pack || &entry == &split.entries.front();
    files.push_back({entry.label.empty() ? name : fmt::format("{} as {}", name, entry.label),
                     read ? std::string(entry.path) : ""});
    if (!entry.mask_path.empty()) files.push_back({"the mask of " + name, entry.mask_path});
  }
}

TrainingSample sample_of(data::ImageExample example, const std::string& origin,
                         const data::ImageFormat& format) {
  const auto writer = [](const data::Image& image, float scale) {
    return [image, scale](const Destination& to) { data::write_png(to, image, scale); };
  };
  TrainingSample sample{origin,
                        {{"image.png", writer(data::picture_of(example.pixels, format), 255)}}};
  if (example.mask.empty()) {
    sample.origin += " as " + format.classes.at(example.label);
    return sample;
  }
  // The classes spread from black to white, or to just below it where ignored pixels show.
  const float classes = std::max(2.0F, static_cast<float>(format.classes.size()));
  for (float& value : example.mask) value = std::min(value, classes);
  const float highest = std::max(classes - 1, std::ranges::max(example.mask));
  sample.files.push_back({"mask.png", writer({format.size, 1, example.mask}, 255 / highest)});
  return sample;
}

class ImageExperiment final : public Experiment {
 public:
  ImageExperiment(const recipe::Table& recipe, const models::TaskType& task,
                  std::optional<Benchmark> benchmark)
      : recipe_(recipe),
        task_(task),
        data_(benchmark
                  ? data::ImageOptions{.format = data::read_image_format(recipe.table("data"))}
                  : data::read_image_options(recipe.table("data"), task.dense
                                                                       ? data::Target::Mask
                                                                       : data::Target::Label)),
        model_(benchmark && benchmark->loss_only ? std::nullopt
                                                 : std::optional(fit_model(data_.format))),
        losses_(recipe.table("loss"), losses::Estimate::Logits),
        train_(recipe, {monitors_of(task, losses_)},
               benchmark ? std::optional(benchmark->steps) : std::nullopt),
        cache_(std::make_shared<data::PictureCache>(data_.cache_bytes)) {}

  const engine::TrainOptions& options() const override { return train_; }

  Survey survey(data::FileIndex& index, data::Scrutiny scrutiny) override {
    const data::ImageCorpus& corpus = corpus_.emplace(data::index_images(data_, index, scrutiny));
    Survey survey(corpus);
    survey.train_files = std::ssize(corpus.train.entries);
    survey.valid_files = std::ssize(corpus.valid.entries);
    survey.train = split_text(corpus.train);
    survey.valid = split_text(corpus.valid);
    if (!corpus.format.classes.empty())
      survey.train += fmt::format(" of {} classes", corpus.format.classes.size());
    survey.class_counts = corpus.train.class_counts;
    survey.classes = corpus.format.classes;
    if (survey.classes.empty() && survey.class_counts.size() == 2) survey.classes = {"0", "1"};
    survey.class_counts.resize(survey.classes.size());
    check_validation(survey, train_);
    list_files(corpus.train, "train", survey.files);
    list_files(corpus.valid, "valid", survey.files);
    model_ = fit_model(corpus.format);
    return survey;
  }

  const ParameterLayout& parameters() const override { return model_.value().model.parameters(); }
  std::string model_recipe() const override { return model_.value().recipe(); }

  std::vector<TrainingSample> samples(Index count) const override {
    const data::ImageExamples examples = examples_of(corpus_.value().train);
    std::vector<TrainingSample> samples(std::min(count, examples.size()));
    for (Index i = 0; i < std::ssize(samples); ++i) {
      const Index number = shuffled(i, examples.size(), train_.seed, 1);
      samples[i] = sample_of(examples.load(1, number), examples.origin(number), corpus_->format);
    }
    return samples;
  }

  std::unique_ptr<engine::Task> make_task() override {
    if (!corpus_) {
      return std::make_unique<GeneratedImageTask>(model_ ? &model_->model : nullptr,
                                                  convert::image_signature(task_, data_.format),
                                                  losses_, train_.batch_size * train_.length.count);
    }
    auto validation =
        corpus_->valid.entries.empty() ? nullptr : scoring_of(std::move(corpus_->valid));
    scoring_ = validation.get();
    return std::make_unique<ImageTask>(model_.value().model, losses_, train_.seed,
                                       examples_of(std::move(corpus_->train)),
                                       std::move(validation));
  }

  const evaluate::Scoring* scoring() const override { return scoring_; }

  bool has_test_split() const override { return data_.test.has_value(); }

  std::vector<std::string> scored_keys(const std::string& /*split*/,
                                       const recipe::Table& model_recipe) const override {
    std::vector<std::string> keys{"data.ignore", "data.colours", "data.cache_mb",
                                  "train.batch_size", "train.shards"};
    // The model's classes hold. Listing just those lets labels be their positions.
    const recipe::Table data = recipe_.table("data");
    const recipe::Table own = model_recipe.table("data");
    if (data.has("classes") && own.has("classes") &&
        data.toml_of("classes") == own.toml_of("classes"))
      keys.emplace_back("data.classes");
    return keys;
  }

  void evaluate(const EvaluationRequest& request, evaluate::Evaluation& result) override {
    const evaluate::AudioRequests& audio = request.audio;
    if (!audio.folder.empty() || !audio.scorers.empty() || audio.cleaning.live ||
        audio.cleaning.chunk_seconds > 0) {
      throw InputError(
          "--stream, --chunk-seconds, --save-audio and --external are for audio, but {} is a model "
          "for images",
          request.model.path().string());
    }
    const auto validation = find_split(request.split, weights::recipe_of(request.model));
    const std::vector<float> weights = weights::read_state_dict(request.model, parameters());
    engine::Job job(train_.timeout_seconds);
    const std::vector<double> scores =
        engine::measure_all(*validation, weights, request.devices(job, validation->size()), job);
    result.means = validation->summarise(scores);
    result.details = validation->details(scores);
    result.origin.data = evaluate::fingerprint_of(result.details);
  }

 private:
  std::unique_ptr<ImageValidation> find_split(ScoredSplit split,
                                              const recipe::Table& model_recipe) {
    // The model's format and classes hold, whatever has become of the training data.
    data::ImageOptions wanted = data_;
    wanted.format = data::read_image_format(model_recipe.table("data"));
    wanted.ordered_classes = wanted.format.classes == data_.format.classes;
    const auto own = split == ScoredSplit::Test ? data_.test : data_.valid;
    wanted.valid = wanted.test = std::nullopt;
    if (own) {
      wanted.train = *own;
      wanted.hold_out.reset();
    }
    data::FileIndex index = data::FileIndex::cached();
    data::ImageCorpus corpus = data::index_images(wanted, index);
    // The warnings speak of training, which this split only stands in for.
    corpus.warnings.clear();
    corpus.announce();
    if (corpus.format.classes != wanted.format.classes) {
      throw InputError("{} has other classes than the model", wanted.train.where);
    }
    model_ = fit_model(corpus.format);
    return scoring_of(std::move(own ? corpus.train : corpus.valid));
  }

  convert::ImageModel fit_model(const data::ImageFormat& format) const {
    return {recipe_.table("model"), task_, format};
  }

  data::ImageExamples examples_of(data::ImageSplit split) const {
    return {std::move(split), model_.value().format, data_, train_.seed, cache_};
  }

  // No more than a shard holds in training, so that it fits wherever that does.
  std::unique_ptr<ImageValidation> scoring_of(data::ImageSplit split) const {
    const Index group =
        std::min<Index>(32, ceil_div(train_.batch_size, train_.shards * train_.accumulate));
    return std::make_unique<ImageValidation>(model_.value(), losses_, examples_of(std::move(split)),
                                             group);
  }

  recipe::Table recipe_;
  const models::TaskType& task_;
  data::ImageOptions data_;
  std::optional<convert::ImageModel> model_;
  losses::LossSet losses_;
  engine::TrainOptions train_;
  std::shared_ptr<data::PictureCache> cache_;
  std::optional<data::ImageCorpus> corpus_;
  const evaluate::Scoring* scoring_ = nullptr;
};

}  // namespace

std::unique_ptr<Experiment> read_image_experiment(const recipe::Table& recipe,
                                                  const models::TaskType& task,
                                                  std::optional<Benchmark> benchmark) {
  return std::make_unique<ImageExperiment>(recipe, task, benchmark);
}

}  // namespace tutti::tasks
