// The flags that say how a model goes through a recording.
#pragma once

#include <map>

#include "cli/command.h"
#include "infer/cleaner.h"

namespace tutti::cli {

class CleaningFlags {
 public:
  void declare(Arguments& arguments, const char* stream_help);
  void declare_dry_mix(Arguments& arguments);

  /// Throws an InputError if they are out of range or do not go together.
  infer::CleaningOptions options() const;
  /// Those that were given, as keys for a saved evaluation.
  std::map<std::string, std::string> settings() const;

 private:
  bool stream_ = false;
  std::string block_ms_;
  std::string chunk_seconds_;
  std::string dry_mix_;
  std::string max_reduction_db_;
};

}  // namespace tutti::cli
