# pip has no toolchain file to give. Where CMake finds no Kokkos, this unpacks Debian's as scripts/build does,
# but installs no package.

find_package(Kokkos QUIET)
if(NOT Kokkos_FOUND)
  set(parts core)
  if(KINDLING_ENABLE_IO)
    set(parts io)
  endif()
  execute_process(COMMAND ${CMAKE_COMMAND} -E env KINDLING_KEEP_SYSTEM=1 ${PROJECT_SOURCE_DIR}/scripts/setup openmp ${parts}
    OUTPUT_VARIABLE toolchain OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  include(${toolchain})
  include("${CMAKE_PROJECT_kindling_INCLUDE}" OPTIONAL)
elseif(Kokkos_VERSION VERSION_LESS 4.5)
  message(FATAL_ERROR "Kindling needs Kokkos 4.5 or later, found ${Kokkos_VERSION} in ${Kokkos_DIR}")
endif()
