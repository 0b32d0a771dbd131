set(KINDLING_USES_NVCC OFF)
if(Kokkos_ENABLE_CUDA AND NOT Kokkos_CXX_COMPILER_ID STREQUAL "Clang")
  set(KINDLING_USES_NVCC ON)
endif()

# The options of everything that this project compiles. None reaches a user's own code.
function(kindling_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # The same bits everywhere: the compiler may neither fuse nor reorder floating-point operations.
  target_compile_options(${target} PRIVATE
    -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wshadow -Wno-psabi
    $<$<BOOL:${KINDLING_WARNINGS_AS_ERRORS}>:-Werror>)
  # for_each_lane permits vectors, which Clang takes as a demand and warns of where a loop has none.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang,IntelLLVM>:-Wno-pass-failed>)
  if(KINDLING_USES_NVCC)
    target_compile_options(${target} PRIVATE --fmad=false --expt-relaxed-constexpr)
  endif()
endfunction()

# A GPU build sends every file through the device compiler. nvcc cannot compile Highway's dispatch
# and is slow on the rest, so all of a target's sources but the named kernel files stay host C++.
function(kindling_device_sources target)
  get_target_property(sources ${target} SOURCES)
  list(REMOVE_ITEM sources "" ${ARGN})
  if(ARGN AND Kokkos_ENABLE_HIP)
    # Otherwise every constant of a kernel is set up before Kokkos' loop, and registers spill.
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -Xarch_device -mllvm=-disable-machine-licm)
  endif()
  if(sources AND KINDLING_USES_NVCC)
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS --host-only)
  elseif(sources AND (Kokkos_ENABLE_HIP OR Kokkos_ENABLE_CUDA))
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS --offload-host-only)
  endif()
endfunction()

# kindling_compile_by_folder(TARGET [APART FILE...] [ALONE FILE...])
# Most of a small file's time goes on standard headers, so the files of a folder are compiled as one:
# those named APART as a second one, and those named ALONE each by itself.
# -DCMAKE_UNITY_BUILD=OFF compiles every file by itself.
function(kindling_compile_by_folder target)
  if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "APART;ALONE")
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(REMOVE_ITEM sources "" ${arg_ALONE})
  foreach(source IN LISTS sources)
    string(REGEX MATCH "^[^/]+" group ${source})
    if(source IN_LIST arg_APART)
      string(APPEND group _apart)
    endif()
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
    # CMake leaves a file with options of its own out of its group, so the group takes them over.
    get_property(options SOURCE ${source} PROPERTY COMPILE_OPTIONS)
    if(options)
      set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS)
      set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx
        PROPERTY COMPILE_OPTIONS ${options})
    endif()
  endforeach()
endfunction()
