# The further libraries that the program needs: for its flags, and for the files that it reads and writes.

find_package(CLI11 2 REQUIRED)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile>=1.1)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libmpg123>=1.27 ogg)
pkg_check_modules(soxr REQUIRED IMPORTED_TARGET soxr)
pkg_check_modules(images REQUIRED IMPORTED_TARGET libpng>=1.6.32 libjpeg libtiff-4>=4.5 libexif)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(pcre REQUIRED IMPORTED_TARGET libpcre2-8>=10.34)
pkg_check_modules(text REQUIRED IMPORTED_TARGET absl_strings)
pkg_check_modules(reports REQUIRED IMPORTED_TARGET libisal absl_strings)

# Only protobuf's own CMake file knows which parts of Abseil it needs, but Debian 12 leaves it out.
block(PROPAGATE Protobuf_VERSION)
  set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)
  find_package(Protobuf REQUIRED)
endblock()
# With AVX2, this Abseil includes a header of GCC's that must come after another.
if(reports_absl_strings_VERSION VERSION_GREATER_EQUAL 20260526 AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(protobuf::libprotobuf INTERFACE "SHELL:-include x86gprintrin.h")
endif()

# Debian's CMake file for ONNX names a library that its package leaves out.
find_path(TUTTI_ONNX_INCLUDE onnx/checker.h REQUIRED)
find_library(TUTTI_ONNX_LIBRARY onnx REQUIRED)
find_library(TUTTI_ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
add_library(tutti_onnx UNKNOWN IMPORTED)
set_target_properties(tutti_onnx PROPERTIES
  IMPORTED_LOCATION ${TUTTI_ONNX_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${TUTTI_ONNX_INCLUDE}
  INTERFACE_COMPILE_DEFINITIONS "ONNX_NAMESPACE=onnx;ONNX_ML=1"
  INTERFACE_LINK_LIBRARIES "${TUTTI_ONNX_PROTO_LIBRARY};protobuf::libprotobuf")
