# tutti_folder(path [PROGRAM name] [SOURCES ...] USES ... [PRIVATE ...]) makes one target of a folder.
#
# Its headers are reached through a link in an include folder of its own. So a target cannot include
# a folder that it does not use, as it could with src/ on the include path.
function(tutti_folder path)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROGRAM" "SOURCES;USES;PRIVATE")
  cmake_path(GET path FILENAME name)
  set(folder ${PROJECT_SOURCE_DIR}/${path})
  if(NOT arg_SOURCES)
    file(GLOB arg_SOURCES CONFIGURE_DEPENDS ${folder}/*.cpp)
  endif()
  if(arg_PROGRAM)
    set(target ${arg_PROGRAM})
    add_executable(${target} ${arg_SOURCES})
  else()
    set(target tutti_${name})
    add_library(${target} STATIC ${arg_SOURCES})
  endif()

  set(includes ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${includes})
  file(CREATE_LINK ${folder} ${includes}/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${includes})
  target_link_libraries(${target} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})

  file(GLOB kernels CONFIGURE_DEPENDS RELATIVE ${folder}/.. ${folder}/*_kernels.h)
  if(kernels)
    set_property(GLOBAL APPEND PROPERTY TUTTI_KERNEL_HEADERS ${kernels})
    set_property(GLOBAL APPEND PROPERTY TUTTI_KERNEL_INCLUDES ${includes})
  endif()
endfunction()

# Writes a source file that includes `launcher` and then every kernel, and adds it to `target`.
function(tutti_add_all_kernels target file launcher)
  get_property(headers GLOBAL PROPERTY TUTTI_KERNEL_HEADERS)
  get_property(includes GLOBAL PROPERTY TUTTI_KERNEL_INCLUDES)
  set(content "")
  foreach(header IN LISTS launcher headers)
    string(APPEND content "#include \"${header}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT ${file} CONTENT "${content}")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${file})
  target_include_directories(${target} PRIVATE ${includes})
endfunction()

# Hidden visibility alone would still export every template of the standard library that is used.
function(tutti_export_only target symbols)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${symbols}; local: *; };\n")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${script} LINKER:--no-undefined LINKER:--as-needed)
endfunction()
