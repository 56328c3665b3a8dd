// The plain STFT loss in one sweep: window, FFT, magnitudes, and the way back to the samples.
//
// Each lane takes a run of neighbouring frames. So only the signals are transposed, and not their
// overlapping frames, and no spectrum leaves the cache.
#pragma once

#include "cpu/fft/bin_comparison.h"
#include "cpu/fft/fft_row_loops.h"

namespace tutti::cpu {

template <class Isa>
class StftComparisonLoops {
 public:
  [[TUTTI_TARGET]] static void compare(const FftPlan& plan, const StftComparison& work,
                                       void* room) {
    StftComparisonLoops loops(plan, work, static_cast<Vector*>(room));
    std::fill_n(work.sums, kSums, 0.0);
    for (Index first = 0; first < work.frames;) {
      const Index run = std::min(run_frames(work), ceil_div(work.frames - first, kFrameRuns));
      // All sums take the runs from the last to the first, so a vector's width does not show.
      for (Index lane = kFrameRuns - kLanes; lane >= 0; lane -= kLanes) {
        if (first + lane * run < work.frames) loops.compare_runs(first + lane * run, run);
      }
      first += kFrameRuns * run;
    }
  }

 private:
  using Loops = FftLoops<Isa>;
  using Vector = typename Isa::Vector;
  using Slot = typename Loops::Slot;
  using Vectors = typename Square<Isa>::Vectors;
  static constexpr Index kLanes = Loops::kLanes;
  static constexpr Index kSums = 3;
  using Pair = typename Loops::Pair;
  using Bins = BinComparison<Isa>;
  using Sums = typename Bins::Sums;

  /// Where the runs lie in a signal, from the start of the first.
  struct Runs {
    Index apart;
    Index length;
    /// The last frame ends here, and nothing behind it is touched.
    Index end;
  };

  StftComparisonLoops(const FftPlan& plan, const StftComparison& work, Vector* room)
      : plan_(plan), work_(work) {
    for (Index i = 0; i < 2; ++i) {
      spectra_[i] = reinterpret_cast<Slot*>(room + i * transform_vectors(plan));
      signals_[i] =
          room + 2 * transform_vectors(plan) + 2 * i * run_vectors(work, run_frames(work));
      slopes_[i] = signals_[i] + run_vectors(work, run_frames(work));
    }
  }

  [[TUTTI_TARGET]] void compare_runs(Index first, Index run) {
    const Index start = first * work_.hop;
    const Runs runs{run * work_.hop, run_vectors(work_, run),
                    (work_.frames - first - 1) * work_.hop + work_.window_length};
    const bool slopes = work_.error_slope != nullptr;
    into_lanes(work_.estimate + start, runs, signals_[0]);
    into_lanes(work_.reference + start, runs, signals_[1]);
    for (Index i = 0; slopes && i < 2; ++i)
      std::memset(slopes_[i], 0, runs.length * sizeof(Vector));

    Sums sums{};
    for (Index frame = 0; frame < run; ++frame) {
      const Index live =
          std::clamp<Index>(ceil_div(work_.frames - first - frame + run, run) - 1, 0, kLanes);
      for (Index i = 0; i < 2; ++i) analyse(signals_[i] + frame * work_.hop, live, spectra_[i]);
      Sums of_frame{};
      plan_.packed() ? compare_packed(of_frame) : compare_spectra(of_frame);
      for (Index j = 0; j < kSums; ++j) {
        for (Index l = 0; l < live; ++l) sums[j][l] += of_frame[j][l];
      }
      for (Index i = 0; slopes && i < 2; ++i)
        synthesise(spectra_[i], slopes_[i] + frame * work_.hop);
    }
    for (Index j = 0; j < kSums; ++j) {
      for (Index lane = kLanes - 1; lane >= 0; --lane) work_.sums[j] += sums[j][lane];
    }
    if (!slopes) return;
    add_from_lanes(slopes_[0], runs, work_.error_slope + start);
    add_from_lanes(slopes_[1], runs, work_.log_slope + start);
  }

  /// Zeros stand for what lies past the end.
  [[TUTTI_TARGET]] static void into_lanes(const float* signal, Runs runs, Vector* lanes) {
    for (Index t = 0; t < runs.length; t += kLanes) {
      Vectors v;
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) {
        const Index at = l * runs.apart + t;
        v[l] = at + kLanes <= runs.end ? Square<Isa>::load(signal + at)
                                       : last_samples(signal, at, runs.end);
      }
      Square<Isa>::transpose(v);
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) lanes[t + l] = v[l];
    }
  }

  TUTTI_FFT_INLINE Vector last_samples(const float* signal, Index at, Index end) {
    Vector v{};
    if (at < end) std::memcpy(&v, signal + at, bytes_of<float>(end - at));
    return v;
  }

  [[TUTTI_TARGET]] static void add_from_lanes(const Vector* lanes, Runs runs, float* signal) {
    for (Index t = 0; t < runs.length; t += kLanes) {
      Vectors v;
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) v[l] = lanes[t + l];
      Square<Isa>::transpose(v);
      for (Index l = kLanes - 1; l >= 0; --l) {
        const Index at = l * runs.apart + t;
        if (at + kLanes <= runs.end) {
          Square<Isa>::store(signal + at, Square<Isa>::load(signal + at) + v[l]);
        } else {
          for (Index i = 0; at + i < runs.end; ++i) signal[at + i] += v[l][i];
        }
      }
    }
  }

  /// Lanes from `live` on have no frame. They get silence, which has no slope. A packed frame is
  /// halved, and not yet untangled.
  [[TUTTI_TARGET]] void analyse(const Vector* frame, Index live, Slot* slots) const {
    const FftPlan& plan = plan_;
    const Index length = work_.window_length;
    const float* window = work_.window;
    Vector gain{};
    for (Index l = 0; l < live; ++l) gain[l] = plan.packed() ? 0.5F : 1.0F;
    for (Index n = 0; n < length; ++n)
      Loops::sample(plan, slots, n) = frame[n] * (gain * window[n]);
    for (Index n = length; n < plan.size; ++n) Loops::sample(plan, slots, n) = Vector{};
    plan.packed() ? Loops::template transform<false>(plan, slots) : Loops::forward(plan, slots);
  }

  [[TUTTI_TARGET]] void synthesise(Slot* slots, Vector* frame) const {
    const FftPlan& plan = plan_;
    const Index length = work_.window_length;
    const float* window = work_.window;
    plan.packed() ? Loops::template transform<true>(plan, slots) : Loops::inverse(plan, slots);
    for (Index n = 0; n < length; ++n) {
      frame[n] = Isa::mul_add(Loops::sample(plan, slots, n), Isa::broadcast(window[n]), frame[n]);
    }
  }

  /// The inverse transform counts every bin twice, but for the real ones.
  TUTTI_FFT_INLINE Slot real_bin(Slot bin) { return {bin.re * 2, Vector{}}; }

  /// The spectra of the two slopes take the place of the signals'.
  [[TUTTI_TARGET]] void compare_spectra(Sums& sums) const {
    const Vector eps = Isa::broadcast(work_.eps);
    for (Index first = 0; first < plan_.bins(); first += Bins::kMostBins) {
      Bins bins;
      for (Index k = first; k < std::min(first + Bins::kMostBins, plan_.bins()); ++k) {
        bins.compare(spectra_[0][plan_.places[k]], spectra_[1][plan_.places[k]], eps);
      }
      bins.add_to(sums);
    }
    for (Slot* slots : spectra_) slots[0] = real_bin(slots[0]);
  }

  /// The same for a packed size, a few pairs of bins at a time. One loop for all three parts would
  /// be slower, since it would wait for its roots and quotients.
  [[TUTTI_TARGET]] void compare_packed(Sums& sums) const {
    constexpr Index kPairs = Bins::kMostBins / 2;
    const Vector eps = Isa::broadcast(work_.eps);
    const Index points = plan_.points;
    for (Slot* slots : spectra_) slots[plan_.length] = slots[0];
    for (Index first = 0; 2 * first <= points; first += kPairs) {
      const Index count = std::min(kPairs, points / 2 + 1 - first);
      std::array<std::array<Pair, kPairs>, 2> pairs;
      for (Index i = 0; i < 2; ++i) untangle(spectra_[i], first, count, pairs[i].data());
      auto& [x, s] = pairs;
      Bins bins;
      for (Index k = 0; k < count; ++k) bins.compare(x[k].low, s[k].low, eps);
      // The middle bin is its own partner.
      const Index partners = std::min(count, (points + 1) / 2 - first);
      for (Index k = 0; k < partners; ++k) bins.compare(x[k].high, s[k].high, eps);
      bins.add_to(sums);
      for (Index i = 0; i < 2; ++i) {
        if (partners < count) pairs[i][partners].high = pairs[i][partners].low;
        if (first == 0) pairs[i][0] = {real_bin(pairs[i][0].low), real_bin(pairs[i][0].high)};
        tangle(pairs[i].data(), first, count, spectra_[i]);
      }
    }
  }

  [[TUTTI_TARGET]] void untangle(const Slot* slots, Index first, Index count, Pair* pairs) const {
    const Index* low = plan_.places.data() + first;
    const Index* high = plan_.places.data() + plan_.points - first;
    const Complex* factors = plan_.untangling.data() + first;
    for (Index k = 0; k < count; ++k) {
      pairs[k] = Loops::template untangled<false>({slots[low[k]], slots[high[-k]]}, factors[k]);
    }
  }

  [[TUTTI_TARGET]] void tangle(const Pair* pairs, Index first, Index count, Slot* slots) const {
    const Index* low = plan_.places.data() + first;
    const Index* high = plan_.places.data() + plan_.points - first;
    const Complex* factors = plan_.untangling.data() + first;
    for (Index k = 0; k < count; ++k) {
      const Pair pair = Loops::template untangled<true>(pairs[k], factors[k]);
      Loops::put(slots[high[-k]], pair.high);
      Loops::put(slots[low[k]], pair.low);
    }
  }

  const FftPlan& plan_;
  const StftComparison& work_;
  // Of the estimate and the reference, and then of the error and the log distance.
  std::array<Slot*, 2> spectra_{};
  std::array<Vector*, 2> signals_{};
  std::array<Vector*, 2> slopes_{};
};

template <class Isa>
constexpr FftRoutines kFftRoutines{FftLoops<Isa>::kLanes, FftRowLoops<Isa>::forward,
                                   FftRowLoops<Isa>::inverse, StftComparisonLoops<Isa>::compare};

}  // namespace tutti::cpu
