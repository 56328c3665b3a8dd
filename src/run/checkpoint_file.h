// A checkpoint on disk: a model file with more tensors, more metadata, and a checksum of it all.
#pragma once

#include "engine/checkpoint.h"
#include "graph/parameters.h"
#include "run/run_description.h"
#include "weights/safetensors.h"

namespace tutti::run {

constexpr int kCheckpointFormatVersion = 1;

/// `layout` has the parameters of all phases, and `seconds` is how long the run has trained.
void write_checkpoint(const Path& path, const engine::Checkpoint& checkpoint,
                      const RunDescription& run, const ParameterLayout& layout, double seconds);

/// Of a file without damage.
class CheckpointFile {
 public:
  explicit CheckpointFile(const Path& path);

  const Path& path() const { return file_.path(); }
  /// Without its model recipe and devices.
  const RunDescription& run() const { return run_; }
  double seconds() const { return seconds_; }
  engine::Checkpoint read(const ParameterLayout& layout) const;

 private:
  weights::SafetensorsReader file_;
  RunDescription run_;
  engine::RunState state_;
  double seconds_ = 0;
};

/// For sending to other processes too.
std::string state_text(const engine::RunState& state);
engine::RunState state_from_text(const std::string& text);

}  // namespace tutti::run
