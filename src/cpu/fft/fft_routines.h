// The FFT's loops as one instruction set runs them. Each lane of a vector has a frame of its own,
// and none affects another, so all sets give the same bits.
#pragma once

#include "cpu/fft/fft_plan.h"
#include "device/problems.h"

namespace tutti::cpu {

/// Frames go through `compare` in this many runs side by side, whatever a vector holds.
constexpr Index kFrameRuns = 16;
static_assert(Fft::kRowsAtOnce == kFrameRuns);

/// `room` is aligned for a vector, and has the vectors that the functions below ask for.
struct FftRoutines {
  Index lanes;
  void (*forward)(const FftPlan& plan, Index rows, const float* samples, Complex* bins, void* room);
  void (*inverse)(const FftPlan& plan, Index rows, const Complex* bins, float* samples, void* room);
  void (*compare)(const FftPlan& plan, const StftComparison& work, void* room);
};

inline Index transform_vectors(const FftPlan& plan) { return 2 * (plan.length + 1); }

/// The most frames in a run, and the samples that they span. Longer runs would leave the cache.
inline Index run_frames(const StftComparison& work) { return ceil_div(Index{3072}, work.hop); }
inline Index run_vectors(const StftComparison& work, Index frames) {
  return round_up((frames - 1) * work.hop + work.window_length, kFrameRuns);
}
inline Index comparison_vectors(const FftPlan& plan, const StftComparison& work) {
  return 2 * transform_vectors(plan) + 4 * run_vectors(work, run_frames(work));
}

/// For the instructions that the whole program is built for.
const FftRoutines& baseline_fft();
/// Null if the processor lacks it.
const FftRoutines* avx512_fft();

}  // namespace tutti::cpu
