if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "Kindling needs GCC 11 or later, found ${CMAKE_CXX_COMPILER_VERSION}")
endif()

# Kokkos accepts only its own major version as compatible, so the range is checked by hand.
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
  if(Kokkos_VERSION VERSION_LESS 4.5)
    message(FATAL_ERROR "Kindling needs Kokkos 4.5 or later, found ${Kokkos_VERSION} in ${Kokkos_DIR}")
  endif()
endif()
# Kindling takes the default execution space for the host's, unless it is CUDA's or HIP's. HPX's kernels
# return before they have run, and those of THREADS can be launched by one thread only.
foreach(backend SYCL OPENACC OPENMPTARGET NEXTSILICON HPX THREADS)
  if(Kokkos_ENABLE_${backend})
    message(FATAL_ERROR
      "Kindling runs on Kokkos' Serial, OpenMP, CUDA and HIP backends, and this Kokkos has ${backend}")
  endif()
endforeach()
# Kokkos links a stub of CUDA's driver. In a RUNPATH, its folder would hide the real driver.
if(Kokkos_ENABLE_CUDA AND CUDA_cuda_driver_LIBRARY MATCHES "^(.*/stubs)/")
  list(APPEND CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES ${CMAKE_MATCH_1})
endif()
if(NOT TARGET Kokkos::kokkoskernels)
  find_package(KokkosKernels REQUIRED)
endif()
find_package(hwy 1.0.3 REQUIRED)
# Highway's plain NEON needs AES instructions, which Kindling does not use and an A64FX may lack.
set(KINDLING_NEON HWY_NEON_WITHOUT_AES)
if(hwy_VERSION VERSION_LESS 1.0.4)
  set(KINDLING_NEON HWY_NEON)
endif()
find_package(nlohmann_json 3.9 REQUIRED)

# Trilinos gives the target another name.
if(TARGET Kokkos::kokkoskernels)
  set(KINDLING_KOKKOS_KERNELS Kokkos::kokkoskernels)
else()
  set(KINDLING_KOKKOS_KERNELS KokkosKernels::all_libs)
endif()

# The sparse headers of one major version do not compile against another's Kokkos.
if(NOT DEFINED KINDLING_HAS_KOKKOS_SPARSE)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  # With g++ as the compiler, Kokkos reaches nvcc through a launcher, which try_compile does not inherit.
  get_property(KINDLING_LAUNCHER GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
  file(CONFIGURE OUTPUT kokkos_launcher.cmake @ONLY
    CONTENT [=[set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE [[@KINDLING_LAUNCHER@]])]=])
  try_compile(KINDLING_HAS_KOKKOS_SPARSE ${PROJECT_BINARY_DIR}/sparse-check
    ${CMAKE_CURRENT_LIST_DIR}/sparse_check.cpp
    CMAKE_FLAGS -DCMAKE_PROJECT_INCLUDE=${PROJECT_BINARY_DIR}/kokkos_launcher.cmake
    LINK_LIBRARIES ${KINDLING_KOKKOS_KERNELS} Kokkos::kokkos CXX_STANDARD 20)
  unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
  message(STATUS "Kokkos Kernels' sparse headers compile: ${KINDLING_HAS_KOKKOS_SPARSE}")
endif()

if(KINDLING_ENABLE_IO)
  include(${CMAKE_CURRENT_LIST_DIR}/ParallelHdf5.cmake)
  find_package(CLI11 REQUIRED)
  find_package(fmt 9 REQUIRED)
  find_package(ICU 60 REQUIRED COMPONENTS uc)
  find_package(tomlplusplus 3.3 REQUIRED)
endif()
