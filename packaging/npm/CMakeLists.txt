# The two WebAssembly modules of the npm package. Configure with ../cross/wasm32.cmake.
cmake_minimum_required(VERSION 3.18)
project(keytrim_npm LANGUAGES C CXX)

add_subdirectory(../.. keytrim EXCLUDE_FROM_ALL)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS ../../src/cli/*.c)
add_library(command_line STATIC ${cli_sources})
keytrim_configure(command_line)
target_link_libraries(command_line PUBLIC keytrim)

# Whatever a module leaves undefined, the JavaScript beside it supplies.
function(add_module name)
  cmake_parse_arguments(module "" "" "SOURCES;EXPORTS" ${ARGN})
  add_executable(${name}_wasm heap.c ${module_SOURCES})
  keytrim_configure(${name}_wasm)
  set_target_properties(${name}_wasm PROPERTIES OUTPUT_NAME ${name} SUFFIX .wasm)
  target_link_libraries(${name}_wasm PRIVATE command_line)
  list(TRANSFORM module_EXPORTS PREPEND LINKER:--export=)
  target_link_options(${name}_wasm PRIVATE -mexec-model=reactor ${module_EXPORTS}
    LINKER:--import-undefined,--strip-all,--stack-first,-z,stack-size=1048576)
endfunction()

add_module(keytrim SOURCES binding.c EXPORTS malloc run option_kind)
add_module(cli SOURCES system_node.c threads.c gltfpack.c
  EXPORTS run keep tell serve __stack_pointer gltfpack_load gltfpack_take gltfpack_fail)

# package/cli.js makes a memory of these sizes. The linker would refuse to share it with a C library
# that was built without threads; threads.c makes that safe.
target_link_options(cli_wasm PRIVATE
  LINKER:--import-memory,--shared-memory,--initial-memory=16777216,--max-memory=4294967296
  LINKER:--no-check-features,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)
