# The module that joins processes. Without it, tutti runs in one process only.
if(NOT TUTTI_MPI)
  return()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(NOTICE "tutti: there is no MPI, so this build runs in one process only")
  return()
endif()

add_library(tutti_mpi_module MODULE src/cpu/mpi/module.cpp)
target_link_libraries(tutti_mpi_module PRIVATE tutti_device MPI::MPI_CXX)
tutti_export_only(tutti_mpi_module tutti_join_processes)
add_dependencies(tutti tutti_mpi_module)
