find_package(GTest REQUIRED)
include(GoogleTest)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/fixtures ${PROJECT_BINARY_DIR}/fixtures SYMBOLIC)
# The tests themselves do little arithmetic, and compile much faster this way.
if(TUTTI_SANITIZE)
  add_compile_options(-O0)
else()
  add_compile_options(-O1)
endif()

# For tests that stay beside the source tree.
set(recipes TUTTI_RECIPES="${PROJECT_SOURCE_DIR}/recipes")

function(tutti_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  tutti_unify(sources ${sources})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

tutti_sources(sources support)
add_library(tutti_test_support STATIC ${sources})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/support)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/support ${PROJECT_BINARY_DIR}/include/support/support SYMBOLIC)
include_directories(${PROJECT_BINARY_DIR}/include/support)
set(parts device cpu ops losses library engine infer tasks)
set(tested tutti_report tutti_library)
if(TUTTI_SANITIZE STREQUAL "thread")
  # Only these have threads that share anything.
  set(parts device library engine tasks)
  set(tested tutti_tasks tutti_library)
endif()
target_link_libraries(tutti_test_support PUBLIC
  ${tested} tutti_cpu tutti_cuda PkgConfig::sndfile GTest::gtest_main)

# What runs on every device. The bundle carries this program to GPU hosts.
tutti_sources(sources ${parts})
add_executable(tutti_device_tests ${sources})
target_link_libraries(tutti_device_tests PRIVATE tutti_test_support)
gtest_discover_tests(tutti_device_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)

tutti_sources(sources core recipe graph weights models optim metrics sound capi data run report cli parsers)
add_executable(tutti_tests ${sources})
target_link_libraries(tutti_tests PRIVATE tutti_test_support tutti_capi tutti_onnx)
target_compile_definitions(tutti_tests PRIVATE ${recipes})
add_dependencies(tutti_tests tutti)
gtest_discover_tests(tutti_tests DISCOVERY_MODE PRE_TEST)

# It has a malloc of its own, as the sanitizers do.
if(TARGET tutti_ladspa AND NOT TUTTI_SANITIZE)
  tutti_sources(sources ladspa)
  add_executable(tutti_plugin_tests ${sources})
  target_link_libraries(tutti_plugin_tests PRIVATE tutti_test_support)
  target_include_directories(tutti_plugin_tests SYSTEM PRIVATE ${TUTTI_LADSPA_INCLUDE})
  target_compile_definitions(tutti_plugin_tests PRIVATE TUTTI_PLUGIN="$<TARGET_FILE:tutti_ladspa>")
  add_dependencies(tutti_plugin_tests tutti tutti_ladspa)
  gtest_discover_tests(tutti_plugin_tests DISCOVERY_MODE PRE_TEST)
endif()

# This also shows that inference links without training.
add_executable(tutti_onnx_reference onnx/reference.cpp)
target_link_libraries(tutti_onnx_reference PRIVATE tutti_convert tutti_cpu)

# Only scripts/fuzz links it, but every build compiles it.
add_library(tutti_fuzzer_entry OBJECT fuzz/fuzzer.cpp)
target_link_libraries(tutti_fuzzer_entry PUBLIC tutti_test_support)
if(TUTTI_SANITIZE MATCHES "fuzzer")
  add_executable(tutti_fuzzer parsers/parsers.cpp)
  target_link_libraries(tutti_fuzzer PRIVATE tutti_fuzzer_entry)
  target_link_options(tutti_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

add_executable(tutti_nccl_ranks gpu/nccl_ranks.cpp)
target_link_libraries(tutti_nccl_ranks PRIVATE tutti_cuda)

if(TUTTI_HAS_CUDA)
  add_subdirectory(stand_in)
  add_dependencies(tutti_device_tests tutti_cuda_module)

  # NVIDIA's own cuDNN, which can plan for a GPU that is not there.
  add_executable(tutti_cudnn_tests gpu/real_cudnn_test.cpp)
  target_compile_definitions(tutti_cudnn_tests PRIVATE ${recipes})
  target_link_libraries(tutti_cudnn_tests PRIVATE
    tutti_cuda_host tutti_nvidia_libraries tutti_tasks GTest::gtest_main)
  gtest_discover_tests(tutti_cudnn_tests DISCOVERY_MODE PRE_TEST)
endif()
