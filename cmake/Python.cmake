# The extension module of the Python package. pip builds it, through scikit-build-core.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS python/core.cpp)
target_link_libraries(_core PRIVATE tutti_capi tutti_infer)
target_compile_options(nanobind-static PRIVATE -w)
tutti_export_only(_core PyInit__core UNDEFINED)
tutti_require_cpu(_core)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core LIBRARY DESTINATION tutti_audio)
file(GLOB licence ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME nanobind.txt)

if(TUTTI_HAS_CUDA)
  # Where pip puts NVIDIA's libraries, for CUDA 13 and for CUDA 12.
  set(folders cu13 cuda_runtime cublas cufft cudnn nccl)
  list(TRANSFORM folders REPLACE ".+" "$ORIGIN/../nvidia/\\0/lib")
  set_target_properties(tutti_cuda_module PROPERTIES
    INSTALL_RPATH "${folders};${TUTTI_NVIDIA_FOLDERS}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS tutti_cuda_module LIBRARY DESTINATION tutti_audio)
endif()
