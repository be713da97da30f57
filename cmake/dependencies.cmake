# Finds the packaged libraries, and lists what to link in keytrim_dependencies.
find_package(Threads)
find_package(ZLIB REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
find_path(JSMN_INCLUDE_DIR jsmn.h REQUIRED)

set(keytrim_dependencies ZLIB::ZLIB meshoptimizer::meshoptimizer m)
if(Threads_FOUND)
  list(APPEND keytrim_dependencies Threads::Threads)
endif()
