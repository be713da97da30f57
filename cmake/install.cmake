# What `cmake --install` puts in place: see docs/install.md.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Dependencies from outside the system's folders, such as conda's, must still be found afterwards.
set_target_properties(keytrim_cli keytrim_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS keytrim_cli)
install(FILES include/keytrim.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC)
install(FILES src/pack/decoder/unpack.c src/pack/decoder/unpack.h
  DESTINATION ${CMAKE_INSTALL_DATADIR}/keytrim)
install(FILES packaging/keytrim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion/keytrim.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME keytrim)
install(FILES packaging/completion/_keytrim DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

# What a user of the static library must link as well: as flags, and as CMake packages.
set(static_flags "")
set(static_packages "")
foreach(dependency IN LISTS keytrim_dependencies)
  string(REGEX REPLACE "::.*" "" name ${dependency})
  if(TARGET ${dependency})
    list(APPEND static_packages ${name})
  endif()
  string(REGEX REPLACE "^.*/lib([^/.]+)[^/]*$" "\\1" name ${name})
  string(REPLACE -lThreads -pthread flag -l${name})
  string(APPEND static_flags " ${flag}")
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/keytrim)
set_target_properties(keytrim_shared PROPERTIES EXPORT_NAME keytrim)
set_target_properties(keytrim_static PROPERTIES EXPORT_NAME static)
foreach(type shared static)
  install(TARGETS keytrim_${type} EXPORT keytrim-${type}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT keytrim-${type} NAMESPACE keytrim:: FILE ${type}-targets.cmake
    DESTINATION ${package_folder})
endforeach()
configure_file(cmake/keytrim-config.cmake.in keytrim-config.cmake @ONLY)
write_basic_package_version_file(keytrim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/keytrim-config.cmake
  ${PROJECT_BINARY_DIR}/keytrim-config-version.cmake DESTINATION ${package_folder})

# keytrim.pc is filled in while installing, because `--prefix` can still change the prefix then.
configure_file(cmake/write-pkg-config.cmake.in write-pkg-config.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/write-pkg-config.cmake)
install(FILES ${PROJECT_BINARY_DIR}/keytrim.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
