#include "library/guest_thread.h"

#include <omp.h>

#include "core/denormals.h"
#include "cpu/gemm/gemm.h"

namespace tutti {

GuestThread::GuestThread(bool real_time) {
  std::fegetenv(&floats_);
  std::fesetenv(FE_DFL_ENV);
  flush_denormals_in_this_thread();
  if (real_time && cpu::best_tiles() != nullptr) return;
  threads_ = omp_get_max_threads();
  omp_set_num_threads(1);
}

GuestThread::~GuestThread() {
  if (threads_ > 0) omp_set_num_threads(threads_);
  std::fesetenv(&floats_);
}

}  // namespace tutti
