# The loss as a shared library. Its one header and its one class are all that other programs see.

add_library(tutti_loss SHARED $<TARGET_OBJECTS:tutti_library>)
target_link_libraries(tutti_loss PRIVATE tutti_library)
tutti_export_only(tutti_loss "extern \"C++\" { tutti::StftLoss::*; }")
set_target_properties(tutti_loss PROPERTIES
  EXPORT_NAME loss VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  PUBLIC_HEADER ${PROJECT_SOURCE_DIR}/src/library/stft_loss.h)
target_compile_features(tutti_loss INTERFACE cxx_std_17)
target_include_directories(tutti_loss INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/library> $<INSTALL_INTERFACE:include>)
