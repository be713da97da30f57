# The compiler settings that every target of the project shares.
function(keytrim_configure target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF CXX_STANDARD 11
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${target} PRIVATE ${keytrim_SOURCE_DIR}/include ${keytrim_SOURCE_DIR}/src)
  # Fused multiply-add rounds differently, and every platform must write the same bytes.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -fno-math-errno
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wvla -Wno-psabi
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes>
    $<$<BOOL:${KEYTRIM_WERROR}>:-Werror>)
  if(CMAKE_C_COMPILER_ID MATCHES "Clang")
    # Integer constants are enums here, and newer versions warn of dividing a float by one.
    # Unrolling is only a hint, which sanitizers can keep Clang from following.
    target_compile_options(${target} PRIVATE -Wno-enum-float-conversion -Wno-pass-failed)
  endif()
  if(MINGW)
    # Its isfinite and isnan are macros that trip this warning on every double.
    target_compile_options(${target} PRIVATE -Wno-float-conversion)
  endif()
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND CMAKE_C_COMPILER_ID STREQUAL "GNU"
      AND CMAKE_C_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 crashes while vectorizing a loop over fmax. The kernels are vectorized by hand.
    target_compile_options(${target} PRIVATE -fno-tree-loop-vectorize)
  endif()
  if(KEYTRIM_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${KEYTRIM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_definitions(${target} PRIVATE KT_SANITIZED)
    target_link_options(${target} PRIVATE -fsanitize=${KEYTRIM_SANITIZE})
  endif()
endfunction()
