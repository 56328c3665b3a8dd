#include "data/audio/augment/audio_augmentation.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/audio/augment/filters.h"
#include "data/audio/augment/reverb.h"
#include "data/audio/resample.h"

namespace tutti::data {
namespace {

/// The noise keeps its own level, so the ratio changes too.
class Remix final : public AudioAugmentation {
 public:
  void apply(Mixture& mixture, const Surroundings& around, Random& random) const override {
    const Mixture mate = around.batch_mate(random.bits());
    for (std::size_t c = 0; c < mixture.noisy.size(); ++c) {
      for (Index start = 0; start < mixture.length(); start += mate.length()) {
        const Index count = std::min(mate.length(), mixture.length() - start);
        for (Index t = 0; t < count; ++t) {
          mixture.noisy[c][start + t] =
              mixture.speech[c][start + t] + (mate.noisy[c][t] - mate.speech[c][t]);
        }
      }
    }
    mixture.origin += ", remixed with the noise of (" + mate.origin + ")";
  }

  bool spans_batch() const override { return true; }
};

class Shift final : public AudioAugmentation {
 public:
  Shift(const recipe::Table& table, Index rate)
      : most_(std::llround(table.number("seconds", 0.5, {0, 60}) * static_cast<double>(rate))),
        same_(table.flag("same", false)) {}

  void apply(Mixture& mixture, const Surroundings& /*around*/, Random& random) const override {
    const Index choices = std::min(most_, mixture.length() / 2) + 1;
    const Index speech = random.below(choices);
    const Index noise = same_ ? speech : random.below(choices);
    const Index length = mixture.length() - std::max(speech, noise);
    for (std::size_t c = 0; c < mixture.noisy.size(); ++c) {
      Samples& noisy = mixture.noisy[c];
      Samples& voice = mixture.speech[c];
      for (Index t = 0; t < length; ++t) {
        noisy[t] = noisy[noise + t] + (voice[speech + t] - voice[noise + t]);
      }
      voice.erase(voice.begin(), voice.begin() + speech);
      mixture.clean[c].erase(mixture.clean[c].begin(), mixture.clean[c].begin() + speech);
    }
    mixture.shorten(length);
  }

  bool moves_samples() const override { return true; }
  Index margin(Index /*length*/) const override { return most_; }

 private:
  Index most_;
  bool same_;
};

/// Plays the speech faster or slower, which moves its pitch and formants too. The noise stays.
class Speed final : public AudioAugmentation {
 public:
  Speed(const recipe::Table& table, Index /*rate*/)
      : factor_(read_spread(table, "factor", {0.9, 1.1}, {0.5, 2})) {}

  void apply(Mixture& mixture, const Surroundings& /*around*/, Random& random) const override {
    const Index rate = in_hundredths(factor_.draw(random));
    const Index length =
        std::min(mixture.length(), resampled_length(mixture.length(), rate, kUnchanged));
    const auto replay = [&](Samples& samples) {
      samples = resample(samples, rate, kUnchanged, length);
    };
    const bool alike = mixture.clean == mixture.speech;
    for (std::size_t c = 0; c < mixture.noisy.size(); ++c) {
      Samples& noisy = mixture.noisy[c];
      Samples& voice = mixture.speech[c];
      noisy.resize(length);
      for (Index t = 0; t < length; ++t) noisy[t] -= voice[t];
      replay(voice);
      for (Index t = 0; t < length; ++t) noisy[t] += voice[t];
      if (!alike) replay(mixture.clean[c]);
    }
    if (alike) mixture.clean = mixture.speech;
  }

  bool moves_samples() const override { return true; }
  Index margin(Index length) const override {
    return std::max<Index>(ceil_div(length * in_hundredths(factor_.max), kUnchanged) - length, 0);
  }

 private:
  static constexpr Index kUnchanged = 100;
  static Index in_hundredths(double factor) { return std::llround(factor * kUnchanged); }

  Spread factor_;
};

void filter_each(Channels& channels, const Samples& taps) {
  for (Samples& channel : channels) channel = convolve(channel, taps, std::ssize(taps) / 2);
}

class BandMask final : public AudioAugmentation {
 public:
  BandMask(const recipe::Table& table, Index /*rate*/)
      : width_(table.number("width", 0.2, recipe::kFraction)) {}

  void apply(Mixture& mixture, const Surroundings& around, Random& random) const override {
    // The mel scale is proportional to log(1 + f / 700 Hz).
    const double top = std::log1p(static_cast<double>(around.rate) / 2 / 700);
    const auto hertz = [&](double share) { return 700 * std::expm1(share * top); };
    const double width = random.uniform(0, width_);
    const double low = random.uniform(0, 1 - width);
    const Samples taps = band_stop(hertz(low), hertz(low + width), around.rate);
    // Until a change sets them apart, filtering one is enough.
    const bool alike = mixture.clean == mixture.speech;
    filter_each(mixture.noisy, taps);
    filter_each(mixture.speech, taps);
    if (alike) {
      mixture.clean = mixture.speech;
    } else {
      filter_each(mixture.clean, taps);
    }
  }

 private:
  double width_;
};

class Gain final : public AudioAugmentation {
 public:
  Gain(const recipe::Table& table, Index /*rate*/)
      : db_(read_spread(table, "db", {-10, 10}, kDecibels)) {}

  void apply(Mixture& mixture, const Surroundings& /*around*/, Random& random) const override {
    const auto gain = static_cast<float>(std::pow(10, db_.draw(random) / 20));
    for (Channels* signal : {&mixture.noisy, &mixture.speech, &mixture.clean}) {
      amplify(*signal, gain);
    }
  }

 private:
  Spread db_;
};

class Clipping final : public AudioAugmentation {
 public:
  Clipping(const recipe::Table& table, Index /*rate*/)
      : level_(
            read_spread(table, "level", {0.3, 0.9}, {.low = 0, .high = 1, .exclude_low = true})) {}

  void apply(Mixture& mixture, const Surroundings& /*around*/, Random& random) const override {
    const auto limit = static_cast<float>(level_.draw(random) * peak_of(mixture.noisy));
    for (Samples& channel : mixture.noisy) {
      for (float& sample : channel) sample = std::clamp(sample, -limit, limit);
    }
  }

  double usual_probability() const override { return 0.25; }
  bool degrades() const override { return true; }

 private:
  Spread level_;
};

class Lowpass final : public AudioAugmentation {
 public:
  Lowpass(const recipe::Table& table, Index rate)
      : top_(static_cast<double>(rate) / 2),
        hertz_(read_spread(table, "hertz", {top_ / 4, top_},
                           {.low = 0, .high = top_, .exclude_low = true})),
        filters_target_(table.choice("target", "full", {"full", "filtered"}) == "filtered") {}

  void apply(Mixture& mixture, const Surroundings& around, Random& random) const override {
    const Samples taps = band_stop(hertz_.draw(random), top_, around.rate);
    filter_each(mixture.noisy, taps);
    filter_each(mixture.speech, taps);
    if (filters_target_) filter_each(mixture.clean, taps);
  }

  double usual_probability() const override { return 0.25; }
  bool degrades() const override { return !filters_target_; }

 private:
  double top_;
  Spread hertz_;
  bool filters_target_;
};

template <class Change>
std::unique_ptr<AudioAugmentation> make_change(const recipe::Table& table, Index rate) {
  return std::make_unique<Change>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_remix(const recipe::Table& /*table*/, Index /*rate*/) {
  return std::make_unique<Remix>();
}

struct ChangeType {
  std::string_view name;
  std::unique_ptr<AudioAugmentation> (*make)(const recipe::Table&, Index rate);
};

constexpr auto kChangeTypes = std::to_array<ChangeType>({
    {"remix", make_remix},
    {"shift", make_change<Shift>},
    {"speed", make_change<Speed>},
    {"band_mask", make_change<BandMask>},
    {"gain", make_change<Gain>},
    {"reverb", make_reverb},
    {"clip", make_change<Clipping>},
    {"lowpass", make_change<Lowpass>},
});

}  // namespace

void Mixture::shorten(Index length) {
  for (Channels* signal : {&noisy, &speech, &clean}) {
    for (Samples& channel : *signal) channel.resize(std::min(length, std::ssize(channel)));
  }
}

std::vector<AugmentStep> read_audio_augmentations(const recipe::Table& split, Index rate) {
  constexpr std::size_t kMaxSteps = 32;
  std::vector<std::string_view> names(kChangeTypes.size());
  std::ranges::transform(kChangeTypes, names.begin(), &ChangeType::name);
  std::vector<AugmentStep> steps;
  bool remixed = false;
  for (const recipe::Table& table : split.tables("augment")) {
    const std::string type = table.choice("type", recipe::kRequired, names);
    auto change = std::ranges::find(kChangeTypes, type, &ChangeType::name)->make(table, rate);
    const double probability = table.number("probability", change->usual_probability(), {0, 1});
    table.finish();
    // Each one would double the loading.
    if (remixed && change->spans_batch()) table.fail("is a second remix; keep one of them");
    remixed = remixed || change->spans_batch();
    steps.push_back({std::move(change), probability});
  }
  if (steps.size() > kMaxSteps) {
    split.fail("augment", "may list at most " + std::to_string(kMaxSteps) + " changes");
  }
  return steps;
}

}  // namespace tutti::data
