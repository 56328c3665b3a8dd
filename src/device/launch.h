// Queues a kernel on a stream of any back end.
#pragma once

#include <type_traits>

#include "device/footprint.h"
#include "device/host_kernel.h"
#include "device/stream.h"

namespace tutti {

template <class Kernel>
void launch(Stream& stream, const Kernel& kernel, Extent extent) {
  static_assert(std::is_trivially_copyable_v<Kernel>);
  static_assert(
      requires { kernel_name(std::type_identity<Kernel>()); },
      "follow the kernel with TUTTI_SHARE_KERNEL");
  if (extent.count() == 0) return;
  stream.launch({kernel_name(std::type_identity<Kernel>()), &kernel, sizeof(Kernel),
                 form_of<Kernel>(), threads_in_block<Kernel>(), extent, &run_on_host<Kernel>,
                 &footprint_of<Kernel>, &copy_members<Kernel>});
}

}  // namespace tutti
