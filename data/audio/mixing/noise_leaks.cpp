#include "data/audio/mixing/noise_leaks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace tutti::data {
namespace {

/// Null for another kind of source.
std::vector<NoiseFile>* pairs_of(NoiseSource& source) {
  auto* files = std::get_if<std::vector<NoiseFile>>(&source.sound);
  return files != nullptr && !files->empty() && files->front().speech ? files : nullptr;
}

/// Two entries may reach one file under different names, and through links.
class SpeechOfSplit {
 public:
  explicit SpeechOfSplit(const Split& split) {
    for (const Recording& recording : split.recordings) {
      parts_[canonical(recording.clean.path())].push_back(recording.clean.frames());
    }
  }

  bool overlaps(const Clip& clip) const {
    const auto file = parts_.find(canonical(clip.path()));
    return file != parts_.end() && std::ranges::any_of(file->second, [&](Range part) {
             return frames_overlap(part, clip.frames());
           });
  }

 private:
  std::map<Path, std::vector<Range>> parts_;
};

}  // namespace

void part_pair_noise(Corpus& corpus) {
  for (std::size_t i = 0; i < corpus.train.noise.size(); ++i) {
    std::vector<NoiseFile>* files = pairs_of(corpus.train.noise[i]);
    if (files == nullptr) continue;
    const SpeechOfSplit speech(corpus.valid);
    // The name tells a copy, such as one at another rate.
    std::set<std::string> names;
    for (const Recording& recording : corpus.valid.recordings) names.insert(recording.name);
    std::vector<NoiseFile> held;
    for (NoiseFile& file : std::exchange(*files, {})) {
      const bool out = names.contains(file.name) || speech.overlaps(*file.speech);
      (out ? held : *files).push_back(std::move(file));
    }
    if (files->empty()) {
      corpus.problems.push_back(
          fmt::format("data.valid_fraction holds out every pair of data.train.noise[{}]; change "
                      "it, or remove that entry",
                      i));
    }
    if (!held.empty()) corpus.valid.noise[i].sound = std::move(held);
  }
}

void withhold_pair_noise(Corpus& corpus, const Split& scored, std::string_view title) {
  for (std::size_t i = 0; i < corpus.train.noise.size(); ++i) {
    std::vector<NoiseFile>* files = pairs_of(corpus.train.noise[i]);
    if (files == nullptr) continue;
    const SpeechOfSplit speech(scored);
    std::erase_if(*files, [&](const NoiseFile& file) { return speech.overlaps(*file.speech); });
    if (!files->empty()) continue;
    corpus.refuse(
        fmt::format("all the noise of data.train.noise[{}] is that of [data.{}], so its scores "
                    "would flatter the "
                    "model; if that is meant, set data.hold_out_noise = false",
                    i, title));
  }
}

}  // namespace tutti::data
