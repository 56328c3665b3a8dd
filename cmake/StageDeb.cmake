# CPack runs this on the installed files, before it packs them.
set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

# Debian's zsh keeps site-functions for /usr/local.
file(RENAME ${prefix}/share/zsh/site-functions ${prefix}/share/zsh/vendor-completions)

# A package must not look for libraries in the folders of the machine that built it.
file(GLOB libraries ${prefix}/lib/*.so.${CPACK_PACKAGE_VERSION} ${prefix}/lib/ladspa/*.so)
file(GLOB modules ${prefix}/lib/*_module.so)
foreach(file ${prefix}/bin/tutti ${libraries} ${modules})
  file(RPATH_SET FILE ${file} NEW_RPATH "$ORIGIN/../lib")
endforeach()

# CPack's own search would take in the modules, and so demand Open MPI and NVIDIA's libraries.
set(scratch ${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps)
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)  # marks where $ORIGIN starts
file(WRITE ${scratch}/debian/control "")
execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 ${prefix}/bin/tutti ${libraries}
                WORKING_DIRECTORY ${scratch} OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")
file(REMOVE_RECURSE ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
