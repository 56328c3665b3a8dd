// The kinds of failure that tutti tells apart. Each has its own exit status.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace tutti {

enum ExitStatus { kDone = 0, kOtherFailure = 1, kBadInput = 2, kTrainingFault = 3, kPaused = 75 };

/// A failure of the machine or of tutti itself.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Bad usage, a bad recipe or bad data: something the user can correct.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Training went wrong: values that are not finite, or replicas that disagree.
class TrainingFault : public Error {
 public:
  using Error::Error;
};

/// Thrown by all replicas alike, so that none of them is to blame.
class SharedFault : public TrainingFault {
 public:
  using TrainingFault::TrainingFault;
};

/// Values that are not finite. Unlike a fault of the machine, it would come again after a resume.
class Divergence : public SharedFault {
 public:
  using SharedFault::SharedFault;
};

/// The system could not do its part, such as with too many open files. No file is to blame.
class SystemError : public Error {
 public:
  using Error::Error;
};

/// A device could not give the memory that was asked of it.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// How a process ends on an error.
struct Failure {
  ExitStatus status;
  std::string message;
  bool diverged = false;
};

Failure failure_of(const std::exception& error);

}  // namespace tutti
