# The libraries that every build needs. scripts/install-packages and environment.yml list them.

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt 9 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(unicode REQUIRED IMPORTED_TARGET libutf8proc)

# Debian's own CMake file for oneDNN demands OpenCL's headers, which tutti has no use for.
find_path(TUTTI_ONEDNN_INCLUDE dnnl.h REQUIRED)
find_library(TUTTI_ONEDNN_LIBRARY dnnl REQUIRED)
add_library(tutti_onednn UNKNOWN IMPORTED)
set_target_properties(tutti_onednn PROPERTIES
  IMPORTED_LOCATION ${TUTTI_ONEDNN_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${TUTTI_ONEDNN_INCLUDE})
