# The command line.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(keytrim_cli ${cli_sources})
set_target_properties(keytrim_cli PROPERTIES OUTPUT_NAME keytrim)
target_link_libraries(keytrim_cli PRIVATE keytrim)
keytrim_configure(keytrim_cli)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()
target_link_options(keytrim_cli PRIVATE LINKER:--gc-sections)

# A shared meshoptimizer brings the shared C++ runtime, whose loading takes an eighth of a lossless
# run. So the program has its own meshopt.c, which loads it for the files that need it, and has the
# little of the runtime that Draco uses built in.
option(KEYTRIM_LOAD_LATE "On Linux, the program loads meshoptimizer only when it is needed" ON)
get_target_property(configurations meshoptimizer::meshoptimizer IMPORTED_CONFIGURATIONS)
list(GET configurations 0 configuration)
get_target_property(soname meshoptimizer::meshoptimizer IMPORTED_SONAME_${configuration})
if(KEYTRIM_LOAD_LATE AND soname)
  target_sources(keytrim_cli PRIVATE src/gltf/meshopt.c)
  target_compile_definitions(keytrim_cli PRIVATE KT_MESHOPT_SONAME="${soname}")
  target_include_directories(keytrim_cli SYSTEM PRIVATE
    $<TARGET_PROPERTY:meshoptimizer::meshoptimizer,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(keytrim_cli PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(keytrim_cli PRIVATE LINKER:--as-needed)

  include(CheckLinkerFlag)
  check_linker_flag(CXX "-static-libstdc++;-static-libgcc" KEYTRIM_HAS_STATIC_RUNTIME)
  if(KEYTRIM_HAS_STATIC_RUNTIME AND TARGET draco::draco_static AND NOT KEYTRIM_SANITIZE)
    target_link_options(keytrim_cli PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endif()
