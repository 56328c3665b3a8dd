#include "data/audio/pair_review.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "core/terminal.h"

namespace tutti::data {

std::vector<PairFit> fits_of(const std::vector<PairOfClips>& pairs, FileIndex& index) {
  std::vector<std::string> paths;
  std::vector<std::uint64_t> contents;
  for (const auto& [clean, noisy] : pairs) {
    paths.push_back(noisy->label());
    contents.push_back(stable_hash(
        fmt::format("{} {} {} {} {}{}", clean->levels().hash, noisy->levels().hash,
                    clean->info().rate, noisy->info().rate, clean->rate(), clean->segment_text())));
  }
  std::vector<PairFit> fits;
  for (const FileIndex::Facts& facts : index.derive(paths, contents, "pair fit", [&](Index i) {
         const PairFit fit = fit_of(*pairs[i].clean, *pairs[i].noisy);
         return FileIndex::Facts{fit.kind, fit.lag, fit.additive ? 1 : 0};
       })) {
    fits.push_back({static_cast<PairFit::Kind>(facts.at(0)), facts.at(1), facts.at(2) != 0});
  }
  return fits;
}

namespace {

class PairReview {
 public:
  PairReview(Corpus& corpus, FileIndex& index, bool refuse)
      : corpus_(corpus), index_(index), refuse_(refuse) {}

  void add(const std::vector<PairOfClips>& pairs, bool gives_noise) {
    const std::vector<PairFit> fits = fits_of(pairs, index_);
    const Index mixed = std::ranges::count(fits, false, &PairFit::additive);
    if (refuse_ && gives_noise && 2 * mixed > std::ssize(pairs)) {
      const PairOfClips& first =
          pairs[std::ranges::find(fits, false, &PairFit::additive) - fits.begin()];
      corpus_.refuse(fmt::format(
          "noisy minus clean still holds the speech in {} of {}, such as {}, so it cannot serve as "
          "noise: their sides differ by a room or in level. Train on the pairs themselves, with "
          R"("noisy" in place of "noise" and "snr_db"; or set data.check_pairs = false)",
          mixed, counted(std::ssize(pairs), "pair"), first.noisy->path_text()));
    }
    std::array<std::vector<Suspect>, kMisfits.size()> own;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (fits[i].kind == PairFit::kSound) continue;
      const Suspect& found = own[fits[i].kind].emplace_back(suspect_of(fits[i], *pairs[i].noisy));
      if (seen_.insert(found.path).second) all_[fits[i].kind].push_back(found);
    }
    const Index sound = std::ranges::count(fits, PairFit::kSound, &PairFit::kind);
    if (!refuse_ || 2 * sound >= std::ssize(pairs)) return;
    const auto* usual = std::ranges::max_element(own, {}, &std::vector<Suspect>::size);
    const std::string count =
        fmt::format("{} of {}", usual->size(), counted(std::ssize(pairs), "pair"));
    const Suspect& first = usual->front();
    corpus_.refuse(
        fmt::format("most pairs do not fit together: {}. One is {}{}. If that is meant, set "
                    "data.check_pairs = false",
                    fmt::format(fmt::runtime(kMisfits[usual - own.begin()].second), count),
                    first.path, first.detail.empty() ? "" : ", which " + first.detail));
  }

  void warn() {
    for (std::size_t kind = 0; kind < all_.size(); ++kind) {
      const std::string count = counted(std::ssize(all_[kind]), "pair");
      corpus_.suspect(std::move(all_[kind]),
                      fmt::format(fmt::runtime(kMisfits[kind].second), count));
    }
  }

 private:
  Corpus& corpus_;
  FileIndex& index_;
  bool refuse_;
  std::unordered_set<std::string> seen_;
  std::array<std::vector<Suspect>, kMisfits.size()> all_;
};

}  // namespace

void review_pairs(Corpus& corpus, FileIndex& index, bool refuse) {
  PairReview review(corpus, index, refuse);
  for (const Split* split : {&corpus.train, &corpus.valid, &corpus.test}) {
    std::vector<PairOfClips> pairs;
    for (const Recording& recording : split->recordings) {
      if (recording.noisy) pairs.push_back({&recording.clean, &*recording.noisy});
    }
    review.add(pairs, false);
    for (const NoiseSource& source : split->noise) {
      const auto* files = std::get_if<std::vector<NoiseFile>>(&source.sound);
      if (files == nullptr) continue;
      pairs.clear();
      for (const NoiseFile& file : *files) {
        if (file.speech) pairs.push_back({&*file.speech, &file.clip});
      }
      review.add(pairs, true);
    }
  }
  review.warn();
}

}  // namespace tutti::data
