#include "tasks/image_experiment.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/terminal.h"
#include "data/image_file.h"
#include "tasks/image_task.h"
#include "tasks/image_validation.h"

namespace tutti {
namespace {

std::vector<Monitor> monitors_of(Domain domain, const LossSet& losses) {
  std::vector<Monitor> monitors = loss_monitors(losses);
  for (const Metric& score : scores_of(domain, {})) monitors.push_back({score.name, true});
  return monitors;
}

std::string split_text(const ImageSplit& split) {
  return counted(std::ssize(split.entries), "image");
}

void list_files(const ImageSplit& split, const char* title, std::vector<DataFile>& files) {
  for (const ImageEntry& entry : split.entries) {
    const std::string name = fmt::format("{}/{}", title, entry.name);
    const bool read = !entry.pack || &entry == &split.entries.front();
    files.push_back({entry.label.empty() ? name : fmt::format("{} as {}", name, entry.label),
                     read ? std::string(entry.path) : ""});
    if (!entry.mask_path.empty()) files.push_back({"the mask of " + name, entry.mask_path});
  }
}

TrainingSample sample_of(ImageExample example, const std::string& origin,
                         const ImageFormat& format) {
  const auto writer = [](const Image& image, float scale) {
    return [image, scale](const Destination& to) { write_png(to, image, scale); };
  };
  TrainingSample sample{origin, {{"image.png", writer(picture_of(example.pixels, format), 255)}}};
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
  ImageExperiment(const Table& recipe, Domain domain, std::optional<Benchmark> benchmark)
      : recipe_(recipe),
        domain_(domain),
        data_(benchmark
                  ? ImageOptions{.format = read_image_format(recipe.table("data"))}
                  : read_image_options(recipe.table("data"),
                                       domain == Domain::Masks ? Target::Mask : Target::Label)),
        model_(benchmark && benchmark->loss_only ? std::nullopt
                                                 : std::optional(fit_model(data_.format))),
        losses_(recipe.table("loss"), domain),
        train_(recipe, monitors_of(domain, losses_),
               benchmark ? std::optional(benchmark->steps) : std::nullopt),
        cache_(std::make_shared<PictureCache>(data_.cache_bytes)) {}

  const TrainOptions& options() const override { return train_; }

  Survey survey(FileIndex& index, Scrutiny scrutiny) override {
    const ImageCorpus& corpus = corpus_.emplace(index_images(data_, index, scrutiny));
    Survey survey(corpus);
    survey.train_files = std::ssize(corpus.train.entries);
    survey.valid_files = std::ssize(corpus.valid.entries);
    survey.train = split_text(corpus.train);
    survey.valid = split_text(corpus.valid);
    if (!corpus.format.classes.empty())
      survey.train += fmt::format(" of {} classes", corpus.format.classes.size());
    check_validation(survey, train_);
    list_files(corpus.train, "train", survey.files);
    list_files(corpus.valid, "valid", survey.files);
    model_ = fit_model(corpus.format);
    return survey;
  }

  const ParameterLayout& parameters() const override { return model_.value().model.parameters(); }
  std::string model_recipe() const override { return model_.value().recipe(); }

  std::vector<TrainingSample> samples(Index count) const override {
    const ImageExamples examples = examples_of(corpus_.value().train);
    std::vector<TrainingSample> samples(std::min(count, examples.size()));
    for (Index i = 0; i < std::ssize(samples); ++i) {
      const Index number = shuffled(i, examples.size(), train_.seed, 1);
      samples[i] = sample_of(examples.load(1, number), examples.origin(number), corpus_->format);
    }
    return samples;
  }

  std::unique_ptr<Task> make_task() override {
    if (!corpus_) {
      return std::make_unique<GeneratedImageTask>(model_ ? &model_->model : nullptr,
                                                  image_signature(domain_, data_.format), losses_,
                                                  train_.batch_size * train_.length.count);
    }
    auto validation =
        corpus_->valid.entries.empty() ? nullptr : scoring_of(std::move(corpus_->valid));
    return std::make_unique<ImageTask>(model_.value().model, losses_, train_.seed,
                                       examples_of(std::move(corpus_->train)),
                                       std::move(validation));
  }

  bool has_test_split() const override { return data_.test.has_value(); }

  std::unique_ptr<Scoring> make_scoring(ScoredSplit split, const Table& model_recipe) override {
    // The model's format and classes hold, whatever has become of the training data.
    ImageOptions wanted = data_;
    wanted.format = read_image_format(model_recipe.table("data"));
    wanted.ordered_classes = wanted.format.classes == data_.format.classes;
    const auto own = split == ScoredSplit::Test ? data_.test : data_.valid;
    wanted.valid = wanted.test = std::nullopt;
    if (own) {
      wanted.train = *own;
      wanted.hold_out.reset();
    }
    FileIndex index = FileIndex::cached();
    ImageCorpus corpus = index_images(wanted, index);
    // The warnings speak of training, which this split only stands in for.
    corpus.warnings.clear();
    corpus.announce();
    if (corpus.format.classes != wanted.format.classes) {
      throw InputError("{} has other classes than the model", wanted.train.where);
    }
    model_ = fit_model(corpus.format);
    return scoring_of(std::move(own ? corpus.train : corpus.valid));
  }

 private:
  ImageModel fit_model(const ImageFormat& format) const {
    return {recipe_.table("model"), domain_, format};
  }

  ImageExamples examples_of(ImageSplit split) const {
    return {std::move(split), model_.value().format, data_, train_.seed, cache_};
  }

  // No more than a shard holds in training, so that it fits wherever that does.
  std::unique_ptr<ImageValidation> scoring_of(ImageSplit split) const {
    const Index group =
        std::min<Index>(32, ceil_div(train_.batch_size, train_.shards * train_.accumulate));
    return std::make_unique<ImageValidation>(model_.value(), losses_, examples_of(std::move(split)),
                                             group);
  }

  Table recipe_;
  Domain domain_;
  ImageOptions data_;
  std::optional<ImageModel> model_;
  LossSet losses_;
  TrainOptions train_;
  std::shared_ptr<PictureCache> cache_;
  std::optional<ImageCorpus> corpus_;
};

}  // namespace

std::unique_ptr<Experiment> read_image_experiment(const Table& recipe, Domain domain,
                                                  std::optional<Benchmark> benchmark) {
  return std::make_unique<ImageExperiment>(recipe, domain, benchmark);
}

}  // namespace tutti
