// The `stable_hash` of bytes that come in pieces.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

struct XXH64_state_s;

namespace tutti {

class RunningHash {
 public:
  RunningHash();

  void add(std::string_view bytes);
  std::uint64_t value() const;

 private:
  std::shared_ptr<XXH64_state_s> state_;
};

}  // namespace tutti
