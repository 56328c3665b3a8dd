# What `cmake --install` puts under a prefix. The folders are fixed, and never lib64, since the
# program finds its modules in ../lib wherever the prefix is moved.

install(TARGETS tutti RUNTIME DESTINATION bin)
install(TARGETS tutti_loss tutti_c EXPORT tutti LIBRARY DESTINATION lib PUBLIC_HEADER DESTINATION include/tutti)
if(TARGET tutti_ladspa)
  install(TARGETS tutti_ladspa LIBRARY DESTINATION lib/ladspa)
endif()
foreach(target tutti tutti_loss tutti_c tutti_ladspa tutti_cuda_module tutti_mpi_module)
  if(NOT TARGET ${target})
    continue()
  endif()
  # Libraries from outside the system's folders, as in conda or a wheel, are found where they were.
  # The build has the same path. Otherwise CMake would pad it with an empty entry, which makes the
  # loader search the working folder.
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
  tutti_require_cpu(${target})
  if(target MATCHES "_module$")
    install(TARGETS ${target} LIBRARY DESTINATION lib)
  endif()
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(tutti-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT tutti FILE tutti-targets.cmake NAMESPACE tutti:: DESTINATION lib/cmake/tutti)
install(FILES cmake/tutti-config.cmake ${PROJECT_BINARY_DIR}/tutti-config-version.cmake
        DESTINATION lib/cmake/tutti)
configure_file(cmake/tutti.pc.in tutti.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tutti.pc DESTINATION lib/pkgconfig)

install(FILES completions/tutti.bash DESTINATION share/bash-completion/completions RENAME tutti)
install(FILES completions/_tutti DESTINATION share/zsh/site-functions)
install(FILES completions/tutti.fish DESTINATION share/fish/vendor_completions.d)

install(FILES README.md CHANGELOG.md LICENSE cmake/copyright DESTINATION share/doc/tutti)
install(DIRECTORY docs examples DESTINATION share/doc/tutti)
