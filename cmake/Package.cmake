# `cpack` makes one Debian package of all that is installed.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tutti developers")
set(CPACK_PACKAGE_DESCRIPTION "It trains from TOML recipes, on the CPU or on several GPUs and hosts, without
Python, and cleans recordings with the result. A C library and a LADSPA plugin
clean speech in other programs. NVIDIA's libraries and Open MPI are loaded only
when needed.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
file(CONFIGURE OUTPUT deb/triggers CONTENT "activate-noawait ldconfig\n")
file(CONFIGURE OUTPUT deb/shlibs
     CONTENT "libtutti_loss ${PROJECT_VERSION_MAJOR} tutti (>= ${PROJECT_VERSION})
libtutti ${PROJECT_VERSION_MAJOR} tutti (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${PROJECT_BINARY_DIR}/deb/triggers ${PROJECT_BINARY_DIR}/deb/shlibs)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ffmpeg)
if(TARGET tutti_mpi_module)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)
endif()
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/StageDeb.cmake)
include(CPack)
