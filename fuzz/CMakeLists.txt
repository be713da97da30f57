# Each fuzz_NAME.c is a libFuzzer target. Other sources here, and the command line but for its
# main function, are there for the targets to call.
file(GLOB target_sources CONFIGURE_DEPENDS fuzz_*.c)
file(GLOB support_sources CONFIGURE_DEPENDS *.c)
list(APPEND support_sources ${cli_sources})
list(FILTER support_sources EXCLUDE REGEX "/(fuzz_[^/]*|main)\\.c$")

add_library(fuzz_support STATIC ${support_sources})
keytrim_configure(fuzz_support)
target_link_libraries(fuzz_support PUBLIC keytrim ${keytrim_dependencies})

foreach(source IN LISTS target_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  keytrim_configure(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE fuzz_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
