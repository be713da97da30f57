# The command line.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(keytrim_cli ${cli_sources})
set_target_properties(keytrim_cli PROPERTIES OUTPUT_NAME keytrim)
target_link_libraries(keytrim_cli PRIVATE keytrim)
keytrim_configure(keytrim_cli)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(keytrim_cli PRIVATE LINKER:--gc-sections)
endif()

# Only Draco needs the C++ runtime, and loading it takes a fifth of a small file's run.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND TARGET draco::draco_static AND NOT KEYTRIM_SANITIZE)
  include(CheckLinkerFlag)
  check_linker_flag(CXX "-static-libstdc++;-static-libgcc" keytrim_has_static_cxx)
  if(keytrim_has_static_cxx)
    target_link_options(keytrim_cli PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endif()
