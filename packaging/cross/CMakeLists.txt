# Builds keytrim's dependencies for another platform, as static libraries, from the Debian source
# packages unpacked in SOURCES. Their own build files would also compile encoders, tools and file
# readers, which takes ten times as long and needs more of a system than WebAssembly has.
cmake_minimum_required(VERSION 3.18)
project(keytrim_dependencies LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Fused multiply-add would decode vertices differently on Arm.
add_compile_options(-O2 -DNDEBUG -ffp-contract=off -ffunction-sections -fdata-sections
  -ffile-prefix-map=${SOURCES}/= -w)

set(deflate ${SOURCES}/libdeflate)
file(GLOB deflate_sources ${deflate}/lib/*.c ${deflate}/lib/*/*.c)
list(FILTER deflate_sources EXCLUDE REGEX "decompress[^/]*$")
add_library(deflate STATIC ${deflate_sources})
target_include_directories(deflate PRIVATE ${deflate})
install(TARGETS deflate ARCHIVE DESTINATION lib)
install(FILES ${deflate}/libdeflate.h DESTINATION include)

set(draco_features "#pragma once\n")
foreach(feature POINT_CLOUD_COMPRESSION MESH_COMPRESSION NORMAL_ENCODING STANDARD_EDGEBREAKER
    PREDICTIVE_EDGEBREAKER BACKWARDS_COMPATIBILITY)
  string(APPEND draco_features "#define DRACO_${feature}_SUPPORTED\n")
endforeach()
file(CONFIGURE OUTPUT draco/draco_features.h CONTENT "${draco_features}")

set(draco ${SOURCES}/draco/src/draco)
file(GLOB_RECURSE draco_sources ${draco}/attributes/*.cc ${draco}/compression/*.cc
  ${draco}/core/*.cc ${draco}/mesh/*.cc ${draco}/metadata/*.cc ${draco}/point_cloud/*.cc)
list(FILTER draco_sources EXCLUDE REGEX
  "(_test|encod|builder|timer|equivalent|cleanup|stripifier|splitter|mesh_utils)[^/]*$")
# Nearly all the time goes on the same few headers, so files are compiled in batches.
add_library(draco STATIC ${draco_sources})
set_target_properties(draco PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 32)
target_include_directories(draco PRIVATE ${SOURCES}/draco/src ${PROJECT_BINARY_DIR})
install(TARGETS draco EXPORT draco ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT draco NAMESPACE draco:: FILE dracoConfig.cmake DESTINATION lib/cmake/draco)
install(DIRECTORY ${draco} ${PROJECT_BINARY_DIR}/draco DESTINATION include
  FILES_MATCHING PATTERN *.h)
