# What other programs load: the loss for C++, the C interface, and the LADSPA plugin. Each stands
# alone, and exports only its own names.

# tutti_shared_library(target folder export_name header)
function(tutti_shared_library target folder name header)
  add_library(${target} SHARED $<TARGET_OBJECTS:tutti_${folder}>)
  target_link_libraries(${target} PRIVATE tutti_${folder})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    PUBLIC_HEADER ${PROJECT_SOURCE_DIR}/src/${folder}/${header})
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/${folder}> $<INSTALL_INTERFACE:include>)
endfunction()

tutti_shared_library(tutti_loss library loss stft_loss.h)
tutti_export_only(tutti_loss "extern \"C++\" { tutti::StftLoss::*; }")
target_compile_features(tutti_loss INTERFACE cxx_std_17)

tutti_shared_library(tutti_c capi c tutti.h)
tutti_export_only(tutti_c "tutti_*")
set_target_properties(tutti_c PROPERTIES OUTPUT_NAME tutti)

find_path(TUTTI_LADSPA_INCLUDE ladspa.h)
if(NOT TUTTI_LADSPA_INCLUDE)
  message(NOTICE "tutti: there is no ladspa.h, so this build has no plugin")
  return()
endif()
add_library(tutti_ladspa MODULE src/ladspa/plugin.cpp)
target_link_libraries(tutti_ladspa PRIVATE tutti_capi)
target_include_directories(tutti_ladspa SYSTEM PRIVATE ${TUTTI_LADSPA_INCLUDE})
tutti_export_only(tutti_ladspa ladspa_descriptor)
# Hosts load and unload a plugin many times, which would use up the room for thread-local storage.
target_link_options(tutti_ladspa PRIVATE LINKER:-z,nodelete)
set_target_properties(tutti_ladspa PROPERTIES
  PREFIX "" OUTPUT_NAME tutti LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ladspa)
