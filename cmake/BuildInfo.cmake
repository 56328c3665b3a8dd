# Defines what src/cli/build_info.h declares. The recipes go into the program, so that `tutti init`
# needs no source tree.

set(build "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, ${CMAKE_SYSTEM_PROCESSOR}")
if(TUTTI_CPU_ARCH)
  string(APPEND build ", ${TUTTI_CPU_ARCH}")
endif()
if(TUTTI_HAS_CUDA)
  string(APPEND build ", CUDA ${CMAKE_CUDA_COMPILER_VERSION}")
else()
  string(APPEND build ", CPU only")
endif()

# "NAME 1.2", from the two macros that give a library's version in its header.
function(tutti_append_version list name header macro)
  file(STRINGS ${header} lines REGEX "^#define ${macro}_M(AJ|IN)OR ")
  list(TRANSFORM lines REPLACE "^#define [A-Z_]+ +([0-9]+).*" "\\1")
  list(JOIN lines . version)
  set(${list} "${${list}}, ${name} ${version}" PARENT_SCOPE)
endfunction()

set(cuda "not in this build")
if(TUTTI_HAS_CUDA)
  set(cuda "CUDA ${CMAKE_CUDA_COMPILER_VERSION}")
  tutti_append_version(cuda cuDNN ${TUTTI_cudnn_INCLUDE}/cudnn_version.h CUDNN)
  tutti_append_version(cuda cuBLAS ${TUTTI_cublas_INCLUDE}/cublas_api.h CUBLAS_VER)
  tutti_append_version(cuda cuFFT ${TUTTI_cufft_INCLUDE}/cufft.h CUFFT_VER)
  tutti_append_version(cuda NCCL ${TUTTI_nccl_INCLUDE}/nccl.h NCCL)
  string(REPLACE ";" ", " architectures "${CMAKE_CUDA_ARCHITECTURES}")
  string(APPEND cuda "; for ${architectures}")
endif()
set(mpi "not in this build")
if(TARGET tutti_mpi_module)
  set(mpi "MPI ${MPI_CXX_VERSION}")
endif()

file(STRINGS ${TUTTI_ONNX_INCLUDE}/onnx/common/version.h onnx_version REGEX "VERSION.*\"[0-9]")
string(REGEX MATCH "[0-9][0-9.]+" onnx_version "${onnx_version}")

file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recipes/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
set(recipes "")
foreach(file IN LISTS files)
  cmake_path(GET file STEM stem)
  file(READ ${file} text)
  string(APPEND recipes "{\"${stem}\", R\"recipe(${text})recipe\"},\n")
endforeach()

file(CONFIGURE OUTPUT build_info.cpp @ONLY CONTENT [[
#include "cli/build_info.h"
namespace tutti::cli {
std::string build_text() { return "tutti @PROJECT_VERSION@ (@build@)"; }
std::vector<BuildPart> build_parts() {
  return {
      {"cuda", "@cuda@"},
      {"mpi", "@mpi@"},
      {"audio", "libsndfile @sndfile_VERSION@, soxr @soxr_VERSION@"},
      {"images", "libpng @images_libpng_VERSION@, libjpeg @images_libjpeg_VERSION@, "
                 "libtiff @images_libtiff-4_VERSION@, libexif @images_libexif_VERSION@"},
      {"formats", "toml++ @tomlplusplus_VERSION@, nlohmann-json @nlohmann_json_VERSION@, "
                  "ONNX @onnx_version@, protobuf @Protobuf_VERSION@, zlib @zlib_VERSION@"},
      {"other", "Abseil @reports_absl_strings_VERSION@, CLI11 @CLI11_VERSION@, fmt @fmt_VERSION@, "
                "ISA-L @reports_libisal_VERSION@, PCRE2 @pcre_VERSION@, "
                "utf8proc @unicode_VERSION@, xxHash @xxhash_VERSION@"}};
}
std::map<std::string, std::string> shipped_recipes() { return {@recipes@}; }
}
]])
target_sources(tutti PRIVATE ${PROJECT_BINARY_DIR}/build_info.cpp)
