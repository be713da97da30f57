# WebAssembly with SIMD and atomics, on Debian's wasi-libc and libc++. There are no exceptions.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
# The kernels run a tenth faster from Clang 19 than from 14. C++ must match the libc++ package.
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++)
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_CXX_COMPILER_TARGET wasm32-wasi)
set(CMAKE_C_FLAGS_INIT "-msimd128 -mbulk-memory -mnontrapping-fptoint -msign-ext -matomics -mmutable-globals")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -fno-exceptions")
include(${CMAKE_CURRENT_LIST_DIR}/search.cmake)
