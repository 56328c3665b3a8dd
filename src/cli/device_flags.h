// The flags that say where to run.
#pragma once

#include "cli/build_info.h"
#include "cli/command.h"
#include "run/device_choice.h"

namespace tutti::cli {

class DeviceFlags : public run::DeviceChoice {
 public:
  DeviceFlags() : run::DeviceChoice(build_text()) {}

  void declare_device(Arguments& arguments);
  void declare_count(Arguments& arguments, const char* help);
  void declare_fast_path(Arguments& arguments);
  /// All three.
  void declare_replicas(Arguments& arguments);
};

}  // namespace tutti::cli
