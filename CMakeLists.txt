cmake_minimum_required(VERSION 3.18)

file(STRINGS include/keytrim.h version_line REGEX "#define KEYTRIM_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(keytrim VERSION ${version} LANGUAGES C CXX)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" keytrim_is_top_level)
option(KEYTRIM_TESTS "Build the tests" OFF)
option(KEYTRIM_INSTALL_RULES "Build everything, and say how to install it" ${keytrim_is_top_level})
option(KEYTRIM_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
option(KEYTRIM_WERROR "Treat warnings as errors" OFF)
option(KEYTRIM_AVX2 "On x86-64, also build AVX2 kernels, which are chosen at run time" ON)
set(KEYTRIM_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(keytrim_is_top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/flags.cmake)
include(cmake/dependencies.cmake)
include(cmake/library.cmake)
include(cmake/embed.cmake)
include(cmake/program.cmake)

if(KEYTRIM_INSTALL_RULES)
  include(cmake/install.cmake)
else()
  set_target_properties(keytrim_cli PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(KEYTRIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(KEYTRIM_FUZZ)
  add_subdirectory(fuzz)
endif()
