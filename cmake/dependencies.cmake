# Finds the packaged libraries, and lists what to link in keytrim_dependencies.
find_package(Threads)
# libdeflate has a CMake package only from version 1.15 on.
find_path(KEYTRIM_DEFLATE_INCLUDE libdeflate.h REQUIRED)
find_library(KEYTRIM_DEFLATE_LIBRARY deflate REQUIRED)
include_directories(SYSTEM ${KEYTRIM_DEFLATE_INCLUDE})

set(keytrim_dependencies ${KEYTRIM_DEFLATE_LIBRARY} m)
if(Threads_FOUND)
  list(APPEND keytrim_dependencies Threads::Threads)
endif()

# Without libdraco, the corners of a Draco mesh's box stand in for its vertices.
option(KEYTRIM_DRACO "Decode Draco meshes, if libdraco is installed" ON)
if(KEYTRIM_DRACO)
  find_package(draco CONFIG QUIET)
endif()
if(KEYTRIM_DRACO AND draco_FOUND)
  set(keytrim_has_draco ON)
  # The libraries are linked as C, so the C++ runtime must be named.
  set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER cxx_runtime INCLUDE REGEX "c\\+\\+")
  list(APPEND keytrim_dependencies draco::draco ${cxx_runtime})
endif()
