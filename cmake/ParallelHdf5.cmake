# Finds MPI, a parallel HDF5, and what else writing files needs. Shared by the build and the installed package.
find_package(MPI REQUIRED COMPONENTS C)
include(${CMAKE_CURRENT_LIST_DIR}/Hdf5Hints.cmake)
find_package(HDF5 REQUIRED COMPONENTS C)
if(HDF5_VERSION VERSION_LESS 1.10.7 OR HDF5_VERSION VERSION_EQUAL 1.12.0)
  message(FATAL_ERROR "Kindling needs HDF5 1.10.7, 1.12.1 or later, to turn its locks off; found ${HDF5_VERSION}")
endif()
if(NOT HDF5_IS_PARALLEL AND NOT HDF5_PROVIDES_PARALLEL)
  message(FATAL_ERROR "Kindling needs an HDF5 built with MPI; the one in ${HDF5_INCLUDE_DIRS} is serial")
endif()

# Compressed chunks bypass HDF5. libdeflate has a CMake package only from 1.15 on.
find_path(libdeflate_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(libdeflate_LIBRARY deflate REQUIRED)
if(NOT TARGET kindling::libdeflate)
  add_library(kindling::libdeflate UNKNOWN IMPORTED)
  set_target_properties(kindling::libdeflate PROPERTIES
    IMPORTED_LOCATION ${libdeflate_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${libdeflate_INCLUDE_DIR})
endif()
find_package(Threads REQUIRED)
