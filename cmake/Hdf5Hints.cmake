# What CMake's FindHDF5 must be told to find a parallel HDF5. Shared by the build, the installed package and the probe.
set(HDF5_PREFER_PARALLEL ON)
find_program(KINDLING_H5PCC h5pcc HINTS ${HDF5_ROOT} ENV HDF5_ROOT PATH_SUFFIXES bin)
execute_process(COMMAND ${KINDLING_H5PCC} -show -shlib any.c OUTPUT_VARIABLE kindling_h5pcc_line ERROR_QUIET)

# FindHDF5 has h5pcc compile a file in the build folder, which fails if its path has a space. It then
# searches by itself, and must be told where h5pcc looks.
if(CMAKE_CURRENT_BINARY_DIR MATCHES " ")
  unset(HDF5_IS_PARALLEL CACHE)  # or the failure is taken for a second, serial HDF5
  if(kindling_h5pcc_line MATCHES " -I([^ ]+)")
    list(APPEND CMAKE_INCLUDE_PATH ${CMAKE_MATCH_1})
  endif()
  if(kindling_h5pcc_line MATCHES " -L([^ ]+)")
    list(APPEND CMAKE_LIBRARY_PATH ${CMAKE_MATCH_1})
  endif()
endif()

# It insists on a library named hdf5, and Debian's HDF5 2 has the name of its MPI too.
if(kindling_h5pcc_line MATCHES " -l(hdf5_(openmpi|mpich))[ \n]")
  find_library(HDF5_C_LIBRARY_hdf5 ${CMAKE_MATCH_1})
endif()
