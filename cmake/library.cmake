# The library: every folder of src/ but the command line.
file(GLOB library_sources CONFIGURE_DEPENDS
  src/base/*.c src/anim/*.c src/reduce/*.c src/gltf/*.c src/unity/*.c src/report/*.c src/api/*.c)

add_library(keytrim STATIC ${library_sources})
add_library(keytrim::keytrim ALIAS keytrim)
keytrim_configure(keytrim)
target_include_directories(keytrim PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(keytrim SYSTEM PRIVATE ${JSMN_INCLUDE_DIR})
target_link_libraries(keytrim PRIVATE ${keytrim_dependencies})

# A kernel is compiled twice; src/base/kernel.h chooses between the two at run time.
set(kernel_sources ${library_sources})
list(FILTER kernel_sources INCLUDE REGEX "_kernel\\.c$")
if(KEYTRIM_AVX2 AND kernel_sources AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_library(keytrim_avx2 OBJECT ${kernel_sources})
  keytrim_configure(keytrim_avx2)
  target_compile_options(keytrim_avx2 PRIVATE -mavx2)
  target_compile_definitions(keytrim_avx2 PRIVATE KT_HAS_AVX2 KT_COMPILING_AVX2)
  target_compile_definitions(keytrim PRIVATE KT_HAS_AVX2)
  target_sources(keytrim PRIVATE $<TARGET_OBJECTS:keytrim_avx2>)
endif()
