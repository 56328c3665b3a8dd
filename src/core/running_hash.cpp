#include "core/running_hash.h"

#include <xxhash.h>

namespace tutti {

RunningHash::RunningHash() : state_(XXH64_createState(), XXH64_freeState) {
  if (!state_) throw std::bad_alloc();
  XXH64_reset(state_.get(), 0);
}

void RunningHash::add(std::string_view bytes) {
  XXH64_update(state_.get(), bytes.data(), bytes.size());
}

std::uint64_t RunningHash::value() const { return XXH64_digest(state_.get()); }

}  // namespace tutti
