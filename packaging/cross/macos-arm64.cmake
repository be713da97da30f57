# macOS on Apple silicon.
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(zig_cpu aarch64)
include(${CMAKE_CURRENT_LIST_DIR}/macos.cmake)
