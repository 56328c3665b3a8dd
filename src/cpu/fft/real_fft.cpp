#include "cpu/fft/real_fft.h"

namespace tutti::cpu {
namespace {

const FftRoutines& routines_for(Index frames) {
  const FftRoutines* wide = frames > baseline_fft().lanes ? avx512_fft() : nullptr;
  return wide != nullptr ? *wide : baseline_fft();
}

}  // namespace

void RealFft::forward(const float* samples, Complex* bins, Index rows) {
  const FftRoutines& routines = routines_for(rows);
  routines.forward(plan_, rows, samples, bins, room(routines, transform_vectors(plan_)));
}

void RealFft::inverse(const Complex* bins, float* samples, Index rows) {
  const FftRoutines& routines = routines_for(rows);
  routines.inverse(plan_, rows, bins, samples, room(routines, transform_vectors(plan_)));
}

void RealFft::compare(const StftComparison& work) {
  const FftRoutines& routines = routines_for(work.frames);
  routines.compare(plan_, work, room(routines, comparison_vectors(plan_, work)));
}

void* RealFft::room(const FftRoutines& routines, Index vectors) {
  return room_.get(bytes_of<float>(routines.lanes * vectors));
}

}  // namespace tutti::cpu
