// What a run is, and what it runs on. Resuming compares both with those of the checkpoint.
#pragma once

#include <string>
#include <vector>

#include "core/index.h"

namespace tutti::run {

/// Equal bits are promised between equal machines.
struct Machine {
  std::string build;
  /// The model.
  std::string device;
  std::vector<std::string> libraries;
  std::string arithmetic;
  /// Those that the device has chosen for the run's convolutions, a line each.
  std::string algorithms;

  std::string text() const;
  static Machine from_text(const std::string& text);

  /// Such as "the device (A, not B)"; empty if there is no difference.
  std::string difference_from(const Machine& other) const;
};

struct RunDescription {
  /// Resolved, as TOML.
  std::string recipe;
  /// The part of it that model files carry.
  std::string model_recipe;
  std::string data_fingerprint;
  Index steps = 0;
  Machine machine;
  /// One for each replica.
  std::vector<std::string> devices;
  Index skipped_files = 0;
};

}  // namespace tutti::run
