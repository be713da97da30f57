# macOS 11 and later through zig, for the processor that `zig_cpu` names.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20)
set(CMAKE_C_COMPILER $ENV{KEYTRIM_ZIG}/bin/zig cc -target ${zig_cpu}-macos.11.0)
set(CMAKE_CXX_COMPILER $ENV{KEYTRIM_ZIG}/bin/zig c++ -target ${zig_cpu}-macos.11.0)
execute_process(COMMAND llvm-config --bindir OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CMAKE_AR ${llvm}/llvm-ar)
set(CMAKE_RANLIB ${llvm}/llvm-ranlib)
set(CMAKE_INSTALL_NAME_TOOL ${llvm}/llvm-install-name-tool)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-s -Wl,-dead_strip")
# CMake cannot tell which C++ runtime zig links.
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${CMAKE_EXE_LINKER_FLAGS_INIT} -lc++")
include(${CMAKE_CURRENT_LIST_DIR}/search.cmake)
