# The simulated GPU takes the place of CUDA's runtime, and of the CUDA part of Kokkos' library, in
# everything that this build links. It is never installed.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(CUDAToolkit REQUIRED)

set(cache ${CMAKE_CURRENT_BINARY_DIR}/kernels)
configure_file(paths.cpp.in paths.cpp @ONLY)
add_custom_command(OUTPUT ${cache}/current
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${cache}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${cache}
  COMMAND ${CMAKE_COMMAND} -E touch ${cache}/current
  DEPENDS build_kernel.py instructions.hpp machine.hpp ptx.py translate.py
  COMMENT "Forgetting the kernels that were translated")

add_library(simulated_gpu SHARED cuda_runtime.cpp grid.cpp kokkos_backend.cpp memory.cpp module.cpp streams.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/paths.cpp ${cache}/current)
target_include_directories(simulated_gpu PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(simulated_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(simulated_gpu PUBLIC Kokkos::kokkos PRIVATE ${CMAKE_DL_LIBS})
kindling_compile_options(simulated_gpu)
kindling_device_sources(simulated_gpu kokkos_backend.cpp)

target_link_libraries(kindling_core PUBLIC $<BUILD_INTERFACE:simulated_gpu>)
