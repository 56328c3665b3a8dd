# The host code is a target of its own, so that the tests can link it against a stand-in.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/loader\\.cpp$")
tutti_unify(host ${sources})
add_library(tutti_cuda_host OBJECT ${host})
target_link_libraries(tutti_cuda_host PUBLIC tutti_cuda tutti_cpu tutti_nvidia_headers)

add_library(tutti_cuda_module MODULE)
tutti_add_all_kernels(tutti_cuda_module all_kernels.cu cuda/launch.cuh)
target_link_libraries(tutti_cuda_module PRIVATE tutti_cuda_host tutti_nvidia_libraries)
# CMake would leave out wheels that lie within the source tree.
set_target_properties(tutti_cuda_module PROPERTIES INSTALL_RPATH "${TUTTI_NVIDIA_FOLDERS}")
tutti_export_only(tutti_cuda_module tutti_cuda_backend)
# As on the CPU, nothing fuses multiplications and additions on its own, and denormals are zero.
target_compile_options(tutti_cuda_module PRIVATE
  --fmad=false --ftz=true --expt-relaxed-constexpr $<$<BOOL:${TUTTI_WERROR}>:--Werror=all-warnings>)
