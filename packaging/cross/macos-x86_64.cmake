# macOS on Intel.
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(zig_cpu x86_64)
# zig's runtime lacks __builtin_cpu_supports, by which the AVX2 kernels are chosen.
set(KEYTRIM_AVX2 OFF CACHE BOOL "")
include(${CMAKE_CURRENT_LIST_DIR}/macos.cmake)
