#include "cli/device_flags.h"

namespace tutti::cli {

void DeviceFlags::declare_device(Arguments& arguments) {
  arguments.choice("--device", device_, {"auto", "cpu", "cuda"},
                   "Where to run; auto, the default, takes GPUs if there are any");
}

void DeviceFlags::declare_count(Arguments& arguments, const char* help) {
  arguments.integer("--replicas", replicas_, 1, 1024, help);
}

void DeviceFlags::declare_fast_path(Arguments& arguments) {
  arguments.flag("--no-cuda-graphs", no_graphs_, "Launch each GPU kernel singly; same result");
  arguments.flag("--no-overlap", no_overlap_,
                 "Sum gradients only after the backward pass; same result");
}

void DeviceFlags::declare_replicas(Arguments& arguments) {
  declare_device(arguments);
  declare_count(arguments,
                "How many GPUs or threads share the work; the result is the same for any "
                "(default: all, up to train.shards)");
  declare_fast_path(arguments);
}

}  // namespace tutti::cli
