# find_package(tutti) gives the target tutti::loss, which needs no other package.
include("${CMAKE_CURRENT_LIST_DIR}/tutti-targets.cmake")
