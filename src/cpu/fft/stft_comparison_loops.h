// The plain STFT loss in one sweep: window, FFT, magnitudes, and the way back to the samples.
//
// Each lane takes a run of neighbouring frames. So only the signals are transposed, and not their
// overlapping frames, and no spectrum leaves the cache.
#pragma once

#include "cpu/fft/fft_row_loops.h"
#include "device/maths.h"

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
  /// Bins whose terms are added as floats.
  static constexpr Index kSummedBins = 32;
  template <class T>
  using LaneSums = std::array<std::array<T, kLanes>, kSums>;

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

    LaneSums<double> sums{};
    for (Index frame = 0; frame < run; ++frame) {
      const Index live =
          std::clamp<Index>(ceil_div(work_.frames - first - frame + run, run) - 1, 0, kLanes);
      for (Index i = 0; i < 2; ++i) analyse(signals_[i] + frame * work_.hop, live, spectra_[i]);
      compare_spectra(live, sums);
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

  /// Lanes from `live` on have no frame. They get silence, which has no slope.
  [[TUTTI_TARGET]] void analyse(const Vector* frame, Index live, Slot* slots) const {
    const FftPlan& plan = plan_;
    const Index length = work_.window_length;
    const float* window = work_.window;
    Vector gain{};
    for (Index l = 0; l < live; ++l) gain[l] = 1;
    for (Index n = 0; n < length; ++n)
      Loops::sample(plan, slots, n) = frame[n] * (gain * window[n]);
    for (Index n = length; n < plan.size; ++n) Loops::sample(plan, slots, n) = Vector{};
    Loops::forward(plan, slots);
  }

  /// The inverse transform counts every bin twice, but for the real ones.
  [[TUTTI_TARGET]] void synthesise(Slot* slots, Vector* frame) const {
    const FftPlan& plan = plan_;
    const Index length = work_.window_length;
    const float* window = work_.window;
    slots[0] = {slots[0].re * 2, Vector{}};
    if (plan.packed()) slots[plan.length] = {slots[plan.length].re * 2, Vector{}};
    Loops::inverse(plan, slots);
    for (Index n = 0; n < length; ++n) {
      frame[n] = Isa::mul_add(Loops::sample(plan, slots, n), Isa::broadcast(window[n]), frame[n]);
    }
  }

  /// The spectra of the two slopes take the place of the signals'.
  [[TUTTI_TARGET]] void compare_spectra(Index live, LaneSums<double>& sums) const {
    const Index bins = plan_.bins();
    // Where the bins fill the first slots, they can be taken as they lie.
    const Index in_place = plan_.packed() ? plan_.points : 0;
    for (Index first = 0; first < bins; first += kSummedBins) {
      LaneSums<float> some{};
      for (Index k = first; k < std::min(first + kSummedBins, bins); ++k) {
        const Index slot = k < in_place ? k : plan_.places[k];
        compare_bin(reinterpret_cast<float*>(spectra_[0] + slot),
                    reinterpret_cast<float*>(spectra_[1] + slot), work_.eps, some);
      }
      for (Index j = 0; j < kSums; ++j) {
        for (Index l = 0; l < live; ++l) sums[j][l] += some[j][l];
      }
    }
  }

  TUTTI_FFT_INLINE void compare_bin(float* x, float* s, float eps, LaneSums<float>& sums) {
#pragma omp simd simdlen(kLanes)
    for (Index l = 0; l < kLanes; ++l) {
      const float re = x[l];
      const float im = x[kLanes + l];
      const float power = maths::mul_add(re, re, im * im);
      const float reference_power =
          maths::at_least(maths::mul_add(s[l], s[l], s[kLanes + l] * s[kLanes + l]), eps);
      const float got = sqrtf(maths::at_least(power, eps));
      const float wanted = sqrtf(reference_power);
      const float error = got - wanted;
      sums[0][l] += error * error;
      sums[1][l] += reference_power;
      sums[2][l] += fabsf(maths::log(got / wanted));
      const float inverse = power < eps ? 0.0F : 1.0F / got;
      const float of_error = error * inverse;
      const float of_log = maths::sign(error) * inverse * 0.5F;
      x[l] = of_error * re;
      x[kLanes + l] = of_error * im;
      s[l] = of_log * (inverse * re);
      s[kLanes + l] = of_log * (inverse * im);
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
