// The flags that say what a pipe carries, and the two ends of one.
#pragma once

#include "cli/command.h"
#include "data/audio/io/audio_pipe.h"

namespace tutti::cli {

/// "-", or a named pipe.
bool is_pipe(const std::string& path);

// Both refuse a terminal.
Descriptor open_input_pipe(const std::string& path);
Descriptor open_output_pipe(const std::string& path);

class PipeFlags {
 public:
  void declare(Arguments& arguments);

  /// Throws an InputError if they do not suit the ends that are pipes.
  void check(bool piped_input, bool piped_output) const;
  /// Empty for a WAV.
  std::optional<data::AudioInfo> raw_input() const;
  /// For an output pipe. Throws an InputError if the flags say otherwise of `input`.
  int output_format(const data::AudioInfo& input, const std::string& name) const;

 private:
  std::string raw_;
  Index rate_ = 0;
  Index channels_ = 0;
};

}  // namespace tutti::cli
