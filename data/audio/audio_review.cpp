#include "data/audio/audio_review.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/terminal.h"

namespace tutti::data {
namespace {

/// -80 dB: three steps of 16 bits.
constexpr float kSilentPeak = 1e-4F;
/// No recording goes 30 dB past full scale.
constexpr float kIntegerPeak = 32;
constexpr float kClippedShare = 2e-4F;

/// Each file of speech or noise, once.
std::vector<const Clip*> clips_of(const Corpus& corpus) {
  std::vector<const Clip*> clips;
  std::unordered_set<std::string_view> seen;
  const auto add = [&](const Clip& clip) {
    if (seen.insert(clip.path_text()).second) clips.push_back(&clip);
  };
  for (const Split* split : {&corpus.train, &corpus.valid, &corpus.test}) {
    for (const Recording& recording : split->recordings) {
      add(recording.clean);
      if (recording.noisy) add(*recording.noisy);
    }
    for (const NoiseSource& source : split->noise) {
      const auto* files = std::get_if<std::vector<NoiseFile>>(&source.sound);
      if (files == nullptr) continue;
      for (const NoiseFile& file : *files) add(file.clip);
    }
  }
  return clips;
}

void warn_of(Corpus& corpus, std::vector<Suspect> found, std::string_view noun,
             std::string_view what) {
  const std::string count = counted(std::ssize(found), noun);
  corpus.suspect(std::move(found), fmt::format(fmt::runtime(what), count));
}

void warn_of_copies(Corpus& corpus, const Split& scored, std::string_view title) {
  if (scored.recordings.empty()) return;
  std::unordered_map<std::uint64_t, std::vector<const Clip*>> trained_on;
  for (const Recording& recording : corpus.train.recordings) {
    trained_on[recording.clean.levels().hash].push_back(&recording.clean);
  }
  std::vector<Suspect> copies;
  for (const Recording& recording : scored.recordings) {
    const Clip& clip = recording.clean;
    const std::vector<const Clip*>& alike = trained_on[clip.levels().hash];
    const auto twin = std::ranges::find_if(
        alike, [&](const Clip* other) { return frames_overlap(other->frames(), clip.frames()); });
    if (twin == alike.end() || clip.levels().peak < kSilentPeak) continue;
    const char* relation = (*twin)->frames() == clip.frames() ? "equals " : "overlaps ";
    copies.push_back({"copy", clip.label(), relation + (*twin)->label()});
  }
  warn_of(
      corpus, std::move(copies), "recording",
      fmt::format("training also holds {{}} of {}, so its scores will flatter the model", title));
}

}  // namespace

void review_levels(Corpus& corpus) {
  std::vector<Suspect> silent;
  std::vector<Suspect> huge;
  for (const Clip* clip : clips_of(corpus)) {
    const float peak = clip->levels().peak;
    if (peak < kSilentPeak) silent.push_back({"silent", clip->path_text()});
    if (peak > kIntegerPeak) {
      huge.push_back({"integer_scale", clip->path_text(), fmt::format("peaks at {:g}", peak)});
    }
  }
  warn_of(corpus, std::move(silent), "silent file", "found {}");
  warn_of(corpus, std::move(huge), "file",
          "found {} in integer scale; divide the samples so that full scale is 1");
  warn_of_copies(corpus, corpus.valid, "validation");
  warn_of_copies(corpus, corpus.test, "[data.test]");
}

void review_clipping(Corpus& corpus) {
  std::vector<Suspect> clipped;
  for (const Clip* clip : clips_of(corpus)) {
    // In a quiet file, the steps of its integers make flat tops.
    const FileLevels& levels = clip->levels();
    if (levels.flat_share < kClippedShare || levels.peak < 0.1F) continue;
    clipped.push_back({"clipped", clip->path_text(),
                       fmt::format("in {:.2g}% of its samples", 100 * levels.flat_share)});
  }
  warn_of(corpus, std::move(clipped), "file", "found clipping in {}");
}

}  // namespace tutti::data
