# Built against an installed tutti, apart from tutti's own build.
cmake_minimum_required(VERSION 3.18)
project(tutti_loss_example LANGUAGES CXX)

find_package(tutti 0.1 REQUIRED)
add_executable(on_cpu on_cpu.cpp)
target_link_libraries(on_cpu PRIVATE tutti::loss)

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_executable(on_gpu on_gpu.cpp)
  target_link_libraries(on_gpu PRIVATE tutti::loss CUDA::cudart)
endif()
