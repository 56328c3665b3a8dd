#include "data/audio/bandwidth.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <numbers>

#include "core/parallel.h"
#include "cpu/fft/real_fft.h"

namespace tutti::data {
namespace {

constexpr Index kBandFrame = 512;
constexpr Index kBandBins = kBandFrame / 2 + 1;
/// Speech at 48 kHz reaches 18 kHz within this. The rounding of 16 bits mostly lies below it.
constexpr double kBandFloor = 1e-7;
/// Recorders and codecs leave up to a quarter of the band empty.
constexpr double kFilledShare = 0.75;

/// The share of the band up to which the mean spectrum of the middle four seconds lies above the
/// floor; 0 for silence.
double filled_share(const Clip& clip) {
  thread_local cpu::RealFft fft(kBandFrame);
  const Index count = std::min(clip.length(), 4 * clip.rate());
  if (count < 2 * kBandFrame) return 1;
  const Samples samples = clip.read(0, {(clip.length() - count) / 2, count});
  std::array<float, kBandFrame> frame{};
  std::array<Complex, kBandBins> bins{};
  std::array<double, kBandBins> power{};
  for (Index first = 0; first + kBandFrame <= count; first += kBandFrame) {
    for (Index t = 0; t < kBandFrame; ++t) {
      const double root = std::sin(std::numbers::pi * static_cast<double>(t) / kBandFrame);
      frame[t] = static_cast<float>(root * root * samples[first + t]);
    }
    fft.forward(frame.data(), bins.data());
    // The lowest bins hold any offset.
    for (Index k = 2; k < kBandBins; ++k)
      power[k] += std::pow(std::hypot(bins[k].re, bins[k].im), 2);
  }
  const double floor = kBandFloor * std::ranges::max(power);
  Index top = kBandBins - 1;
  while (top > 0 && power[top] <= floor) --top;
  return static_cast<double>(top) / (kBandBins - 1);
}

}  // namespace

void review_bandwidth(Corpus& corpus) {
  std::vector<const Clip*> clips;
  Index highest = 0;
  for (const Recording& recording : corpus.train.recordings) {
    clips.push_back(&recording.clean);
    if (recording.noisy) clips.push_back(&*recording.noisy);
  }
  for (const Clip* clip : clips) highest = std::max(highest, clip->info().rate);
  if (clips.empty()) return;
  const Index rate = clips.front()->rate();
  if (highest < rate) {
    corpus.warnings.push_back(fmt::format(
        "data.sample_rate is {}, above the bandwidth of all training speech: no file has a rate "
        "over {} Hz. The model will learn of no speech above {} Hz; lower data.sample_rate",
        rate, highest, highest / 2));
    return;
  }
  std::vector<double> shares(clips.size());
  std::atomic<bool> filled = false;
  for_each_in_parallel(std::ssize(clips), [&](Index i) {
    if (!filled) shares[i] = filled_share(*clips[i]);
    if (shares[i] >= kFilledShare) filled = true;
  });
  const double widest = std::ranges::max(shares);
  if (filled || widest == 0) return;
  corpus.warnings.push_back(fmt::format(
      "data.sample_rate is {}, above the bandwidth of all training speech, which ends near {:.1f} "
      "kHz as if it were upsampled. The model will learn of no speech above that",
      rate, widest * static_cast<double>(rate) / 2000));
}

}  // namespace tutti::data
