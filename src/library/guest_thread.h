// Another program's thread, which tutti must leave as it found it.
#pragma once

#include <cfenv>

namespace tutti {

/// For a scope, gives the thread the arithmetic of tutti's own threads. The caller's rounding or
/// traps would change the result.
class GuestThread {
 public:
  /// OpenMP allocates when a thread first changes its settings. So a real-time one keeps them,
  /// unless this processor's matrix products are oneDNN's.
  explicit GuestThread(bool real_time = false);
  ~GuestThread();
  GuestThread(const GuestThread&) = delete;
  GuestThread& operator=(const GuestThread&) = delete;

 private:
  std::fenv_t floats_{};
  /// 0 if they were left alone.
  int threads_ = 0;
};

}  // namespace tutti
