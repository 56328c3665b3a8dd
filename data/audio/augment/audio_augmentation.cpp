#include "data/audio/augment/audio_augmentation.h"

#include <algorithm>
#include <array>

#include "data/audio/augment/added_noise.h"
#include "data/audio/augment/filtering.h"
#include "data/audio/augment/filters.h"
#include "data/audio/augment/levels.h"
#include "data/audio/augment/reverb.h"
#include "data/audio/augment/timing.h"

namespace tutti::data {
namespace {

struct ChangeType {
  std::string_view name;
  std::unique_ptr<AudioAugmentation> (*make)(const recipe::Table&, Index rate);
};

constexpr auto kChangeTypes = std::to_array<ChangeType>({
    {"remix", make_remix},
    {"shift", make_shift},
    {"speed", make_speed},
    {"band_mask", make_band_mask},
    {"lowpass", make_lowpass},
    {"eq", make_equalizer},
    {"gain", make_gain},
    {"mute", make_mute},
    {"clip", make_clipping},
    {"reverb", make_reverb},
    {"room", make_room},
    {"noise", make_second_noise},
    {"babble", make_babble},
    {"hum", make_hum},
    {"clicks", make_clicks},
});

}  // namespace

void Mixture::shorten(Index length) {
  for (Channels* signal : {&noisy, &speech, &clean}) {
    for (Samples& channel : *signal) channel.resize(std::min(length, std::ssize(channel)));
  }
}

void Mixture::change_noise(const std::function<void(Channels&)>& change) {
  add_scaled(noisy, speech, -1);
  change(noisy);
  shorten(length());
  add_scaled(noisy, speech, 1);
}

void Mixture::change_speech(const std::function<void(Channels&)>& change) {
  // Until a change sets them apart, changing one is enough.
  const bool alike = clean == speech;
  add_scaled(noisy, speech, -1);
  change(speech);
  if (alike) {
    clean = speech;
  } else {
    change(clean);
  }
  shorten(std::ssize(speech.front()));
  add_scaled(noisy, speech, 1);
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
    if (change->draws_noise() && !split.has("noise"))
      table.fail(R"(draws from the split's "noise", but the split has none)");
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
