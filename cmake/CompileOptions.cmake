set(KINDLING_USES_NVCC OFF)
if(Kokkos_ENABLE_CUDA AND NOT Kokkos_CXX_COMPILER_ID STREQUAL "Clang")
  set(KINDLING_USES_NVCC ON)
endif()

# The options of everything that this project compiles. None reaches a user's own code.
function(kindling_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # The same bits everywhere: the compiler may neither fuse nor reorder floating-point operations.
  target_compile_options(${target} PRIVATE
    -fno-fast-math -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wno-psabi
    $<$<BOOL:${KINDLING_WARNINGS_AS_ERRORS}>:-Werror>)
  if(KINDLING_USES_NVCC)
    target_compile_options(${target} PRIVATE --fmad=false --expt-relaxed-constexpr)
  endif()
endfunction()

# A GPU build sends every file through the device compiler. nvcc cannot compile Highway's dispatch
# and is slow on the rest, so all of a target's sources but the named kernel files stay host C++.
function(kindling_device_sources target)
  get_target_property(sources ${target} SOURCES)
  list(REMOVE_ITEM sources "" ${ARGN})
  if(sources AND KINDLING_USES_NVCC)
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS --host-only)
  elseif(sources AND (Kokkos_ENABLE_HIP OR Kokkos_ENABLE_CUDA))
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS --offload-host-only)
  endif()
endfunction()
