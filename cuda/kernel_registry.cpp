#include "cuda/kernel_registry.h"

#include "core/error.h"

namespace tutti::gpu {
namespace {

std::map<std::string_view, RegisteredKernel>& entries() {
  static std::map<std::string_view, RegisteredKernel> entries;
  return entries;
}

}  // namespace

bool register_kernel(std::string_view name, const RegisteredKernel& kernel) {
  // Of two kernels of one name, in different namespaces, neither may be taken for the other.
  const auto [entry, fresh] = entries().emplace(name, kernel);
  if (!fresh) entry->second.size = 0;
  return fresh;
}

const std::map<std::string_view, RegisteredKernel>& registered_kernels() { return entries(); }

const RegisteredKernel& find_kernel(std::string_view name, std::size_t size) {
  const auto entry = entries().find(name);
  if (entry == entries().end() || entry->second.size != size) {
    throw Error("the CUDA module has no kernel {}; it is from another build of tutti", name);
  }
  return entry->second;
}

}  // namespace tutti::gpu
