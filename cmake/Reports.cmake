# What event files and report.html need: protocol buffers, CRC-32C, base64.

pkg_check_modules(reports REQUIRED IMPORTED_TARGET libisal absl_strings)
find_path(TUTTI_PROTOZERO_INCLUDE protozero/pbf_writer.hpp REQUIRED)
target_include_directories(PkgConfig::reports INTERFACE ${TUTTI_PROTOZERO_INCLUDE})
