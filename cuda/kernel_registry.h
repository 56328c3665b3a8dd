// Finds the device code of a kernel by its name.
#pragma once

#include <map>
#include <string_view>

namespace tutti::gpu {

/// The entries are what cudaLaunchKernel takes.
struct RegisteredKernel {
  const void* plain;
  /// Moves four floats at a time. Null unless the kernel takes cells.
  const void* wide;
  /// Of the kernel's struct, as nvcc lays it out.
  std::size_t size;
};

/// Called for each kernel while the module loads.
bool register_kernel(std::string_view name, const RegisteredKernel& kernel);

const std::map<std::string_view, RegisteredKernel>& registered_kernels();
/// `size` is that of the host's struct.
const RegisteredKernel& find_kernel(std::string_view name, std::size_t size);

}  // namespace tutti::gpu
