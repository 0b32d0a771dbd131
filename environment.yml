# All that the library and the program need, from conda-forge, with no root. scripts/demo creates it
# in .deps/conda where it cannot use the system's libraries. tests/environment.yml adds to it.
# On a machine with NVIDIA's driver, set CONDA_OVERRIDE_CUDA to nothing, or Kokkos' CUDA build is chosen.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - binutils
  - cmake >=3.22
  - ninja
  - ccache
  - kokkos >=4.5,<6
  - kokkos-kernels
  - openmpi
  - hdf5 * mpi_openmpi_*
  - libdeflate
  - libhwy
  - cli11
  - tomlplusplus
  - nlohmann_json
  - fmt
  - icu
