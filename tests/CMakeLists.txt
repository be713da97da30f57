# unit/FOLDER/test_NAME.c tests src/FOLDER/NAME.c. Each is a cmocka program, called test_FOLDER_NAME
# after its innermost folder, and linked with everything in support/.
find_package(cmocka CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED) # the reference for our codec and filters

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.c)

if(support_sources)
  add_library(test_support STATIC ${support_sources})
  keytrim_configure(test_support)
  target_include_directories(test_support PUBLIC .)
  target_link_libraries(test_support PUBLIC keytrim ${keytrim_dependencies} ${CMOCKA_LIBRARIES}
    meshoptimizer::meshoptimizer)
endif()

foreach(source IN LISTS unit_sources)
  string(REGEX REPLACE "^.*/([^/]+)/test_([^/]+)\\.c$" "test_\\1_\\2" name ${source})
  add_executable(${name} ${source})
  keytrim_configure(${name})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The examples are built beside the program, where tests of processes find them.
file(GLOB example_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c)
foreach(source IN LISTS example_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  keytrim_configure(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  target_link_libraries(${name} PRIVATE keytrim m)
endforeach()
