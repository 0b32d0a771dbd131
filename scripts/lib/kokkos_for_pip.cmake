# pip has no toolchain file to give. Where CMake finds no Kokkos, this does what scripts/build does.

find_package(Kokkos QUIET)
if(NOT Kokkos_FOUND)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/setup
    OUTPUT_VARIABLE toolchain OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  include(${toolchain})
  include("${CMAKE_PROJECT_kindling_INCLUDE}" OPTIONAL)
elseif(Kokkos_VERSION VERSION_LESS 4.5)
  message(FATAL_ERROR "Kindling needs Kokkos 4.5 or later, found ${Kokkos_VERSION} in ${Kokkos_DIR}")
endif()
