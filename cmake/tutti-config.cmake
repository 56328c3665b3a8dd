# find_package(tutti) gives the targets tutti::c and tutti::loss, which need no other package.
include("${CMAKE_CURRENT_LIST_DIR}/tutti-targets.cmake")
