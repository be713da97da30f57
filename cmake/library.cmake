# The library: every folder of src/ but the command line. The target `keytrim` is for the project's
# own programs and tests, which also call kt_ functions. Users link the two below it.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*(/[^/]*)?\\.c$")

add_library(keytrim STATIC ${library_sources})
keytrim_configure(keytrim)
set_target_properties(keytrim PROPERTIES OUTPUT_NAME keytrim_internal POSITION_INDEPENDENT_CODE ON)
target_compile_options(keytrim PRIVATE -ffunction-sections -fdata-sections)
target_include_directories(keytrim PUBLIC ${PROJECT_SOURCE_DIR}/include)
set(program_dependencies ${keytrim_dependencies})
# With draco.cpp in it, this target is linked as C++, and the compiler adds the runtime.
list(REMOVE_ITEM program_dependencies ${cxx_runtime})
if(TARGET draco::draco_static)
  # Loading the shared libdraco takes a tenth of a lossless run, even on files that do not use it.
  list(TRANSFORM program_dependencies REPLACE "^draco::draco$" draco::draco_static)
endif()
target_link_libraries(keytrim PRIVATE ${program_dependencies})
if(keytrim_has_draco)
  target_sources(keytrim PRIVATE src/gltf/draco.cpp)
  target_compile_definitions(keytrim PRIVATE KT_HAS_DRACO)
endif()
set(library_objects $<TARGET_OBJECTS:keytrim>)

# A kernel is compiled twice; src/base/simd.h chooses between the two at run time.
set(kernel_sources ${library_sources})
list(FILTER kernel_sources INCLUDE REGEX "_kernel\\.c$")
if(KEYTRIM_AVX2 AND kernel_sources AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(avx2_flags -mavx2)
  if(WIN32 AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # GCC spills 32-byte vectors with aligned moves to a stack that it aligns only to 16 on Windows.
    list(APPEND avx2_flags -Wa,-muse-unaligned-vector-move)
  endif()
  add_library(keytrim_avx2 OBJECT ${kernel_sources})
  keytrim_configure(keytrim_avx2)
  set_target_properties(keytrim_avx2 PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(keytrim_avx2 PRIVATE ${avx2_flags})
  target_compile_definitions(keytrim_avx2 PRIVATE KT_HAS_AVX2 KT_COMPILING_AVX2)
  target_compile_definitions(keytrim PRIVATE KT_HAS_AVX2)
  target_sources(keytrim PRIVATE $<TARGET_OBJECTS:keytrim_avx2>)
  list(APPEND library_objects $<TARGET_OBJECTS:keytrim_avx2>)
endif()

function(add_public_library target type)
  add_library(${target} ${type} ${ARGN})
  add_dependencies(${target} keytrim)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME keytrim LINKER_LANGUAGE C)
  if(NOT KEYTRIM_INSTALL_RULES)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE ${keytrim_dependencies})
endfunction()

# An archive shows the names that its members share. GNU binutils can join the members into one
# object and make those names local; with other tools the kt_ names stay visible.
execute_process(COMMAND ${CMAKE_LINKER} --version OUTPUT_VARIABLE linker_version ERROR_QUIET)
if(linker_version MATCHES "^GNU ld" AND CMAKE_OBJCOPY AND NOT WIN32
    AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  set(sealed ${PROJECT_BINARY_DIR}/keytrim.o)
  add_custom_command(OUTPUT ${sealed}
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${sealed}
      --whole-archive $<TARGET_FILE:keytrim>
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=keytrim_* ${sealed}
    DEPENDS keytrim VERBATIM)
  add_public_library(keytrim_static STATIC ${sealed})
else()
  add_public_library(keytrim_static STATIC ${library_objects})
endif()
add_library(keytrim::static ALIAS keytrim_static)

get_property(has_shared_libraries GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
if(has_shared_libraries)
  add_public_library(keytrim_shared SHARED ${library_objects})
  # SOVERSION changes only when a program built against an earlier header could break.
  set_target_properties(keytrim_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  if(WIN32)
    set_target_properties(keytrim_shared PROPERTIES PREFIX "")
  endif()
  if(NOT APPLE)
    target_link_options(keytrim_shared PRIVATE
      LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map LINKER:--gc-sections)
  endif()
endif()

if(BUILD_SHARED_LIBS AND has_shared_libraries)
  add_library(keytrim::keytrim ALIAS keytrim_shared)
else()
  add_library(keytrim::keytrim ALIAS keytrim_static)
endif()
