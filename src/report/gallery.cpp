#include "report/gallery.h"

#include <algorithm>
#include <set>

#include "core/heartbeat.h"
#include "data/image_file.h"
#include "data/resize.h"
#include "report/spectrogram.h"
#include "report/wav_bytes.h"

namespace tutti {
namespace {

constexpr Index kLargeExhibits = 4;
constexpr Index kExcerptSeconds = 6;
/// Over all channels.
constexpr Index kExcerptSamples = kExcerptSeconds * 96'000;

Panel panel_of(const char* name, const Image& image, std::string wav = "") {
  beat();
  return {name, image.size, encode_png(image), std::move(wav)};
}

void hang_audio(AudioPreview& preview, Exhibit& exhibit) {
  const Index rate = preview.clean.rate;
  const Index channels = std::ssize(preview.clean.channels);
  const Index frames = std::min({std::ssize(preview.clean.channels.at(0)), kExcerptSeconds * rate,
                                 kExcerptSamples / channels});
  for (Audio* audio : {&preview.noisy, &preview.enhanced, &preview.clean}) {
    for (Samples& channel : audio->channels) channel.resize(frames);
  }
  const Image noisy = spectrogram(preview.noisy);
  const Image clean = spectrogram(preview.clean);
  // Not the model's own peak, so that the scale holds from one validation to the next. Silence
  // stays dark.
  const float top =
      std::max({std::ranges::max(noisy.values), std::ranges::max(clean.values), -60.0F});
  const auto panel = [&](const char* name, const Image& decibels, const Audio& audio) {
    return panel_of(name, painted_spectrogram(decibels, top), wav_bytes(audio));
  };
  exhibit.audio = {.frames = frames, .rate = rate, .channels = channels};
  exhibit.panels = {panel("noisy", noisy, preview.noisy),
                    panel("enhanced", spectrogram(preview.enhanced), preview.enhanced),
                    panel("clean", clean, preview.clean)};
}

/// Small images grow by whole pixels, since viewers would blur them.
Image fitted(const Image& image, Index side, bool mask) {
  const ImageSize size = image.size;
  const Index longest = std::max(size.height, size.width);
  if (longest <= side) {
    return resize_nearest(image, {side / longest * size.height, side / longest * size.width});
  }
  const ImageSize smaller{ceil_div(size.height * side, longest),
                          ceil_div(size.width * side, longest)};
  return mask ? resize_nearest(image, smaller) : resize_bilinear(image, smaller);
}

void hang_masks(const ImagePreview& preview, Exhibit& exhibit, std::set<Index>& classes) {
  constexpr Index kSide = 384;
  const Image image = fitted(preview.image, kSide, false);
  const auto panel = [&](const char* name, const Image& whole) {
    const Image mask = fitted(whole, kSide, true);
    for (const float number : mask.values) {
      if (number > 0) classes.insert(static_cast<Index>(number));
    }
    return panel_of(name, overlay(image, mask));
  };
  exhibit.panels = {panel_of("image", image), panel("truth", preview.truth),
                    panel("predicted", preview.predicted)};
}

}  // namespace

Gallery make_gallery(Index step, const Scoring& scoring, std::span<const double> table,
                     Evaluator& evaluator) {
  ScoreDetails details = scoring.details(table);
  const Index files = std::ssize(details.files);
  const bool classifying = value_of(details.files.at(0).metrics, "label").has_value();
  const Index count = std::min(files, classifying ? kMaxExhibits : kLargeExhibits);
  Gallery gallery{.step = step,
                  .exhibits = std::vector<Exhibit>(count),
                  .classes = std::move(details.classes),
                  .confusion = std::move(details.confusion)};
  std::set<Index> legend;
  for (Index i = 0; i < count; ++i) {
    // Spread out, since neighbours tend to share a speaker or a class.
    const Index file = i * files / count;
    Exhibit& exhibit = gallery.exhibits[i];
    exhibit = {details.files[file].path, details.files[file].metrics};
    Preview preview = scoring.preview(file, evaluator);
    if (auto* audio = std::get_if<AudioPreview>(&preview)) {
      hang_audio(*audio, exhibit);
    } else if (classifying) {
      exhibit.panels = {
          panel_of("image", fitted(std::get<ImagePreview>(preview).image, 160, false))};
    } else {
      hang_masks(std::get<ImagePreview>(preview), exhibit, legend);
    }
  }
  gallery.legend.assign(legend.begin(), legend.end());
  return gallery;
}

}  // namespace tutti
