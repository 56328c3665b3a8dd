#include "core/error.h"

namespace tutti {

Failure failure_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return {kOtherFailure, "out of host memory"};
  }
  if (dynamic_cast<const InputError*>(&error) != nullptr) return {kBadInput, error.what()};
  if (dynamic_cast<const TrainingFault*>(&error) != nullptr) {
    return {kTrainingFault, error.what(), dynamic_cast<const Divergence*>(&error) != nullptr};
  }
  return {kOtherFailure, error.what()};
}

}  // namespace tutti
