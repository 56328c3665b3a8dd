# Language, optimisation and warning flags for all C++ code.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH "$ORIGIN/../lib")

# AVX2 where the building machine has it. Not "native": a program built on a cluster's login node
# must run on its other nodes, and give the same bits there.
set(default_arch "")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT CMAKE_CROSSCOMPILING)
  include(CheckCXXSourceRuns)
  check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"avx2\"); }" TUTTI_HAS_AVX2)
  if(TUTTI_HAS_AVX2)
    set(default_arch x86-64-v3)
  endif()
endif()
set(TUTTI_CPU_ARCH "${default_arch}" CACHE STRING "The value of -march; empty for the compiler's own")

# No contraction, so a kernel gives the same bits in a vector loop as in its scalar remainder. The
# next two let sqrt and comparisons vectorise, and change no result.
set(flags -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd
          -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-psabi
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
if(TUTTI_CPU_ARCH)
  list(APPEND flags -march=${TUTTI_CPU_ARCH})
endif()
if(TUTTI_WERROR)
  list(APPEND flags -Werror)
endif()
if(TUTTI_SANITIZE)
  list(APPEND flags -fsanitize=${TUTTI_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TUTTI_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")

find_program(TUTTI_CCACHE ccache)
if(TUTTI_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With relative paths, a second checkout finds what the first compiled.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${TUTTI_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
