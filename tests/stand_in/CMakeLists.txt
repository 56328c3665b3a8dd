# The real host code of cuda/, linked against the stand-in instead of NVIDIA's libraries.
find_package(Boost REQUIRED CONFIG COMPONENTS context)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
# First, since it says which of NVIDIA's declarations are exported.
tutti_unify(sources machine.h ${sources})
add_library(tutti_stand_in OBJECT ${sources})
tutti_add_all_kernels(tutti_stand_in all_kernels.cpp launcher.h)
target_include_directories(tutti_stand_in PRIVATE .)
target_link_libraries(tutti_stand_in PUBLIC tutti_cuda_host Boost::context)

# With this folder on LD_LIBRARY_PATH, unchanged programs find a driver and a module: the stand-in's.
set(folder ${PROJECT_BINARY_DIR}/stand_in)
add_library(tutti_stand_in_module SHARED)
target_link_libraries(tutti_stand_in_module PRIVATE tutti_stand_in tutti_cuda_host)
target_link_options(tutti_stand_in_module PRIVATE LINKER:--no-undefined)
set_target_properties(tutti_stand_in_module PROPERTIES
  OUTPUT_NAME tutti_cuda_module LIBRARY_OUTPUT_DIRECTORY ${folder})
file(CONFIGURE OUTPUT driver.cpp CONTENT "")
add_library(tutti_stand_in_driver MODULE ${CMAKE_CURRENT_BINARY_DIR}/driver.cpp)
set_target_properties(tutti_stand_in_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${folder})

set(environment ENVIRONMENT LD_LIBRARY_PATH=${folder} ENVIRONMENT_MODIFICATION TUTTI_REQUIRE_GPU=set:1)
# The slowest are left to the bundle's rehearsal, in which gpu-check runs them on the stand-in too.
gtest_discover_tests(tutti_device_tests TEST_PREFIX stand_in.
  TEST_FILTER */cuda_*:-*DISABLED*:EnhancerSameBits.*:EnhancerFollowsPyTorch.StepForStep*
  NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES ${environment})
gtest_discover_tests(tutti_tests TEST_PREFIX stand_in.
  TEST_FILTER Train.WritesTheSame*:Enhance.AnImported*:Score.Writes*:Usage.TheDevice*:Doctor.*
  DISCOVERY_MODE PRE_TEST PROPERTIES ${environment})
# The stand-in has no NCCL between processes, so these share one GPU and sum through MPI.
gtest_discover_tests(tutti_tests TEST_PREFIX stand_in. TEST_FILTER Mpi.ThreeProcesses*
  DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=${folder}
  ENVIRONMENT_MODIFICATION TUTTI_STAND_IN_GPUS=set:1)
add_test(NAME stand_in.NcclRanks COMMAND tutti_nccl_ranks ${folder}/ticket 0 1)
set_tests_properties(stand_in.NcclRanks PROPERTIES ${environment})

tutti_unify(tests rules_test.cpp host_code_test.cpp faults_test.cpp)
add_executable(tutti_stand_in_tests ${tests})
add_dependencies(tutti_stand_in_tests tutti tutti_stand_in_module tutti_stand_in_driver)
target_compile_definitions(tutti_stand_in_tests PRIVATE
  TUTTI_REAL_MODULE="$<TARGET_FILE:tutti_cuda_module>" ${recipes})
target_link_libraries(tutti_stand_in_tests PRIVATE tutti_stand_in tutti_cuda_host tutti_test_support)
gtest_discover_tests(tutti_stand_in_tests DISCOVERY_MODE PRE_TEST)

# As another program sees it: the shared library, and the runtime's own calls.
add_executable(tutti_stand_in_library_tests library_test.cpp)
add_dependencies(tutti_stand_in_library_tests tutti_stand_in_driver)
target_link_libraries(tutti_stand_in_library_tests PRIVATE
  tutti_loss tutti_stand_in_module tutti_nvidia_headers GTest::gtest_main)
gtest_discover_tests(tutti_stand_in_library_tests DISCOVERY_MODE PRE_TEST PROPERTIES ${environment})
