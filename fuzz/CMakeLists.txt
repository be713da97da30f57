# Each fuzz_NAME.c is a libFuzzer target. The command line, but for its main function, is there
# for the targets to call.
file(GLOB target_sources CONFIGURE_DEPENDS fuzz_*.c)
set(support_sources ${cli_sources})
list(FILTER support_sources EXCLUDE REGEX "/main\\.c$")

add_library(fuzz_support STATIC ${support_sources})
keytrim_configure(fuzz_support)
# With a second command for these sources, clang-tidy would read each of them twice.
set_target_properties(fuzz_support PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(fuzz_support PUBLIC keytrim ${keytrim_dependencies})

foreach(source IN LISTS target_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  keytrim_configure(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE fuzz_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
