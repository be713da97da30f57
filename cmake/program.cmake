# The command line.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(keytrim_cli ${cli_sources})
set_target_properties(keytrim_cli PROPERTIES OUTPUT_NAME keytrim)
target_link_libraries(keytrim_cli PRIVATE keytrim)
keytrim_configure(keytrim_cli)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(keytrim_cli PRIVATE LINKER:--gc-sections)
  if(keytrim_has_draco AND TARGET draco::draco_static AND NOT KEYTRIM_SANITIZE)
    # Only Draco needs the C++ runtime, and loading it takes as long as trimming a small file.
    target_link_options(keytrim_cli PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endif()
