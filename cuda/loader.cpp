#include <dlfcn.h>

#include <cstdlib>

#include "cuda/backend.h"

namespace tutti::gpu {

CudaSearch find_cuda() {
  if (!TUTTI_CUDA) return {.reason = "this build has no CUDA"};
  if (::dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
    return {.reason = "there is no GPU: NVIDIA's driver is not installed"};
  }
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && (*visible == '\0' || std::string_view(visible) == "-1")) {
    return {.reason = "there is no GPU: CUDA_VISIBLE_DEVICES hides them all"};
  }
  // Found through the program's own run path. It stays loaded until the process ends.
  void* module = ::dlopen("libtutti_cuda_module.so", RTLD_NOW);
  void* entry = module != nullptr ? ::dlsym(module, "tutti_cuda_backend") : nullptr;
  if (entry == nullptr) {
    return {.reason = fmt::format("the CUDA back end does not load: {}", ::dlerror()),
            .broken = true};
  }
  const CudaBackend* backend = reinterpret_cast<decltype(&tutti_cuda_backend)>(entry)();
  try {
    backend->gpu_count();
  } catch (const Error& error) {
    return {.reason = fmt::format("there is no usable GPU: {}", error.what()), .broken = true};
  }
  return {backend};
}

}  // namespace tutti::gpu
