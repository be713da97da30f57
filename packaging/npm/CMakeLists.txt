# The two WebAssembly modules of the npm package. Configure with ../cross/wasm32.cmake.
cmake_minimum_required(VERSION 3.18)
project(keytrim_npm LANGUAGES C CXX)

add_subdirectory(../.. keytrim EXCLUDE_FROM_ALL)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS ../../src/cli/*.c)
add_library(command_line STATIC ${cli_sources})
keytrim_configure(command_line)
target_link_libraries(command_line PUBLIC keytrim)

# Whatever a module leaves undefined, the JavaScript beside it supplies.
function(add_module name source)
  add_executable(${name}_wasm ${source})
  keytrim_configure(${name}_wasm)
  set_target_properties(${name}_wasm PROPERTIES OUTPUT_NAME ${name} SUFFIX .wasm)
  target_link_libraries(${name}_wasm PRIVATE command_line)
  set(exports malloc free run ${ARGN})
  list(TRANSFORM exports PREPEND LINKER:--export=)
  target_link_options(${name}_wasm PRIVATE -mexec-model=reactor ${exports}
    LINKER:--import-undefined,--strip-all,--stack-first,-z,stack-size=1048576)
endfunction()

add_module(keytrim binding.c option_kind)
add_module(cli system_node.c append tell)
