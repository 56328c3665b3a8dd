cmake_minimum_required(VERSION 3.25)
project(tutti VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "trains speech enhancers and image models, with the same bits on any replicas")

option(TUTTI_CUDA "Build the CUDA back end if nvcc is there" ON)
option(TUTTI_MPI "Build the module for mpirun and srun if MPI is there" ON)
option(TUTTI_TESTS "Build the tests" OFF)
option(TUTTI_WERROR "Treat compiler warnings as errors" OFF)
set(TUTTI_UNITY_SIZE 20 CACHE STRING "The most source files of a folder that are compiled as one")
set(TUTTI_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize= takes them")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Compiler)
include(Dependencies)
include(Nvidia)
include(Folders)

# A folder can include only the folders that it names, and those that they name.
tutti_folder(src/core USES fmt::fmt Threads::Threads PRIVATE PkgConfig::xxhash)
tutti_folder(src/recipe USES tutti_core PRIVATE tomlplusplus::tomlplusplus)
tutti_folder(src/device USES tutti_core)
tutti_folder(src/cpu USES tutti_device PRIVATE tutti_onednn PkgConfig::fftw OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
tutti_folder(cuda SOURCES cuda/loader.cpp USES tutti_device PRIVATE ${CMAKE_DL_LIBS})
tutti_folder(src/graph USES tutti_device)
tutti_folder(src/ops USES tutti_graph)
tutti_folder(losses USES tutti_ops tutti_recipe)
tutti_folder(src/library PRIVATE tutti_losses tutti_cpu tutti_cuda OpenMP::OpenMP_CXX)
tutti_folder(src/models USES tutti_ops tutti_recipe PRIVATE nlohmann_json::nlohmann_json)
tutti_folder(src/optim USES tutti_ops tutti_recipe)
tutti_folder(src/metrics USES tutti_core PRIVATE tutti_cpu)
tutti_folder(data USES tutti_ops tutti_recipe PRIVATE PkgConfig::sndfile PkgConfig::codecs PkgConfig::soxr
  PkgConfig::images PkgConfig::zlib PkgConfig::pcre PkgConfig::text tutti_cpu
  nlohmann_json::nlohmann_json)
tutti_folder(src/engine USES tutti_optim tutti_data PRIVATE tutti_cpu)
tutti_folder(src/tasks USES tutti_engine tutti_losses tutti_models tutti_metrics)
tutti_folder(src/report USES tutti_tasks nlohmann_json::nlohmann_json PRIVATE tutti_cpu
  PkgConfig::reports protobuf::libprotobuf)
tutti_folder(src/export USES tutti_report PRIVATE tutti_onnx)
tutti_folder(src/cli PROGRAM tutti USES tutti_export tutti_cpu tutti_cuda PRIVATE CLI11::CLI11)

target_compile_definitions(tutti_cuda PRIVATE TUTTI_CUDA=$<BOOL:${TUTTI_HAS_CUDA}>)
if(TUTTI_HAS_CUDA)
  add_subdirectory(cuda)
endif()

include(Mpi)
include(BuildInfo)
include(Library)
include(Install)
include(Package)

if(TUTTI_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
