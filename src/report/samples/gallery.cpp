#include "report/samples/gallery.h"

#include <algorithm>
#include <set>

#include "core/heartbeat.h"
#include "data/audio/io/audio_pipe.h"
#include "data/image/augment/resize.h"
#include "data/image/io/image_file.h"
#include "metrics/audio_scores.h"
#include "report/samples/spectrogram.h"

namespace tutti::report {
namespace {

constexpr Index kLargeGalleryItems = 4;
constexpr Index kExcerptSeconds = 6;
/// Over all channels.
constexpr Index kExcerptSamples = kExcerptSeconds * 96'000;

Panel panel_of(const char* name, const data::Image& image, std::string wav = "") {
  beat();
  return {name, image.size, data::encode_png(image), std::move(wav)};
}

void add_audio_panels(evaluate::AudioPreview& preview, GalleryItem& shown) {
  const Index rate = preview.clean.rate;
  const Index channels = std::ssize(preview.clean.channels);
  const Index frames = std::min({std::ssize(preview.clean.channels.at(0)), kExcerptSeconds * rate,
                                 kExcerptSamples / channels});
  for (data::Audio* audio : {&preview.noisy, &preview.enhanced, &preview.clean}) {
    for (Samples& channel : audio->channels) channel.resize(frames);
  }
  const data::Image noisy = spectrogram(preview.noisy);
  const data::Image clean = spectrogram(preview.clean);
  // Not the model's own peak, so that the scale holds from one validation to the next. Silence
  // stays dark.
  const float top =
      std::max({std::ranges::max(noisy.values), std::ranges::max(clean.values), -60.0F});
  const auto panel = [&](const char* name, const data::Image& decibels, const data::Audio& audio) {
    return panel_of(name, painted_spectrogram(decibels, top), data::wav_bytes(audio));
  };
  shown.audio = {.frames = frames, .rate = rate, .channels = channels};
  shown.panels = {panel("noisy", noisy, preview.noisy),
                  panel("enhanced", spectrogram(preview.enhanced), preview.enhanced),
                  panel("clean", clean, preview.clean)};
}

/// Small images grow by whole pixels, since viewers would blur them.
data::Image fitted(const data::Image& image, Index side, bool mask) {
  const data::ImageSize size = image.size;
  const Index longest = std::max(size.height, size.width);
  if (longest <= side) {
    return data::resize_nearest(image, {side / longest * size.height, side / longest * size.width});
  }
  const data::ImageSize smaller{ceil_div(size.height * side, longest),
                                ceil_div(size.width * side, longest)};
  return mask ? data::resize_nearest(image, smaller) : data::resize_bilinear(image, smaller);
}

void add_masks_panels(const evaluate::ImagePreview& preview, GalleryItem& shown,
                      std::set<Index>& classes) {
  constexpr Index kSide = 384;
  const data::Image image = fitted(preview.image, kSide, false);
  const auto panel = [&](const char* name, const data::Image& whole) {
    const data::Image mask = fitted(whole, kSide, true);
    for (const float number : mask.values) {
      if (number > 0) classes.insert(static_cast<Index>(number));
    }
    return panel_of(name, overlay(image, mask));
  };
  shown.panels = {panel_of("image", image), panel("truth", preview.truth),
                  panel("predicted", preview.predicted)};
}

Metrics input_means(const evaluate::ScoreDetails& details) {
  std::vector<Metrics> files(details.files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::ranges::copy_if(
        details.files[i].metrics, std::back_inserter(files[i]),
        [](const Metric& each) { return each.name.starts_with(metrics::kInputPrefix); });
  }
  return mean_of(files);
}

}  // namespace

Gallery make_gallery(Index step, const evaluate::Scoring& scoring, std::span<const double> scores,
                     Evaluator& evaluator) {
  evaluate::ScoreDetails details = scoring.details(scores);
  const Index files = std::ssize(details.files);
  const bool classifying = value_of(details.files.at(0).metrics, "label").has_value();
  const Index count = std::min(files, classifying ? kMaxGalleryItems : kLargeGalleryItems);
  Gallery gallery{.step = step,
                  .items = std::vector<GalleryItem>(count),
                  .classes = std::move(details.classes),
                  .confusion = std::move(details.confusion)};
  gallery.input = input_means(details);
  std::set<Index> legend;
  for (Index i = 0; i < count; ++i) {
    // Spread out, since neighbours tend to share a speaker or a class.
    const Index file = i * files / count;
    GalleryItem& shown = gallery.items[i];
    shown = {details.files[file].path, details.files[file].metrics};
    evaluate::Preview preview = scoring.preview(file, evaluator);
    if (auto* audio = std::get_if<evaluate::AudioPreview>(&preview)) {
      add_audio_panels(*audio, shown);
    } else if (classifying) {
      shown.panels = {
          panel_of("image", fitted(std::get<evaluate::ImagePreview>(preview).image, 160, false))};
    } else {
      add_masks_panels(std::get<evaluate::ImagePreview>(preview), shown, legend);
    }
  }
  gallery.legend.assign(legend.begin(), legend.end());
  return gallery;
}

}  // namespace tutti::report
