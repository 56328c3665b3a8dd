# Finds nvcc and NVIDIA's libraries, and sets TUTTI_HAS_CUDA. Each library is looked for under
# TUTTI_NVIDIA_ROOTS, then in the toolkit and the system, then in Python's nvidia wheels.

set(TUTTI_NVIDIA_ROOTS "" CACHE STRING "Folders with include/ and lib/ of NVIDIA's libraries")
set(TUTTI_HAS_CUDA OFF)
if(NOT TUTTI_CUDA)
  return()
endif()

find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
             PATH_SUFFIXES bin)
if(NOT CMAKE_CUDA_COMPILER)
  message(NOTICE "tutti: there is no nvcc, so this build is for the CPU only")
  return()
endif()

if(NOT CMAKE_CUDA_ARCHITECTURES)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE found RESULT_VARIABLE failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" found "${found}")
  string(REPLACE "." "" found "${found}")
  list(REMOVE_DUPLICATES found)
  if(failed OR NOT found)
    set(found "80-real;90")
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${found}" CACHE STRING "The GPUs to compile for")
endif()

enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "tutti needs CUDA 12 or later; -DTUTTI_CUDA=OFF builds for the CPU only")
endif()
# CMake 3.25 does not know that nvcc takes C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

execute_process(COMMAND python3 -c "import nvidia; print(';'.join(nvidia.__path__), end='')"
                OUTPUT_VARIABLE wheel_trees ERROR_QUIET)
set(wheel_roots "")
foreach(tree IN LISTS wheel_trees)
  file(GLOB roots ${tree}/*)
  list(APPEND wheel_roots ${roots})
endforeach()
cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH toolkit)
cmake_path(GET toolkit PARENT_PATH toolkit)

# Wheels have no unversioned library names. The header is taken from beside the library.
function(tutti_nvidia_library name header)
  list(TRANSFORM ARGN PREPEND lib${name}.so. OUTPUT_VARIABLE versioned)
  find_library(TUTTI_${name}_LIBRARY NAMES ${name} ${versioned} NAMES_PER_DIR
               HINTS ${TUTTI_NVIDIA_ROOTS} ${toolkit} PATHS ${wheel_roots} PATH_SUFFIXES lib lib64)
  cmake_path(GET TUTTI_${name}_LIBRARY PARENT_PATH folder)
  # conda's lib/ has only links into targets/, where the headers are.
  file(REAL_PATH ${TUTTI_${name}_LIBRARY} real)
  cmake_path(GET real PARENT_PATH real_folder)
  find_path(TUTTI_${name}_INCLUDE ${header} HINTS ${folder}/../include ${real_folder}/../include)
  if(NOT TUTTI_${name}_LIBRARY OR NOT TUTTI_${name}_INCLUDE)
    message(FATAL_ERROR "tutti found nvcc but not ${name}. Install it, name its folder with "
                        "-DTUTTI_NVIDIA_ROOTS=DIR, or build for the CPU with -DTUTTI_CUDA=OFF")
  endif()
  target_include_directories(tutti_nvidia_headers SYSTEM INTERFACE ${TUTTI_${name}_INCLUDE})
  target_link_libraries(tutti_nvidia_libraries INTERFACE ${TUTTI_${name}_LIBRARY})
  set(TUTTI_NVIDIA_FOLDERS ${TUTTI_NVIDIA_FOLDERS} ${folder} PARENT_SCOPE)
endfunction()

add_library(tutti_nvidia_headers INTERFACE)
add_library(tutti_nvidia_libraries INTERFACE)
tutti_nvidia_library(cudart cuda_runtime_api.h 13 12)
tutti_nvidia_library(cublas cublas_v2.h 13 12)
tutti_nvidia_library(cufft cufft.h 12 11)
tutti_nvidia_library(cudnn cudnn.h 9)
tutti_nvidia_library(nccl nccl.h 2)

# On a machine with two toolkits, parts of both would compile and link, and go wrong only on a GPU.
file(STRINGS ${TUTTI_cudart_INCLUDE}/cuda_runtime_api.h runtime REGEX "^#define CUDART_VERSION ")
string(REGEX REPLACE "^[^0-9]+([0-9]+)[0-9][0-9][0-9].*" "\\1" runtime "${runtime}")
if(NOT CMAKE_CUDA_COMPILER_VERSION MATCHES "^${runtime}\\.")
  message(FATAL_ERROR "nvcc is of CUDA ${CMAKE_CUDA_COMPILER_VERSION}, but ${TUTTI_cudart_INCLUDE} is "
                      "of CUDA ${runtime}. In a fresh build folder, name the matching ones with "
                      "-DCMAKE_CUDA_COMPILER=FILE or -DTUTTI_NVIDIA_ROOTS=DIR")
endif()
set(TUTTI_HAS_CUDA ON)
