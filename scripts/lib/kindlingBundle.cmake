# Installed beside kindlingConfig.cmake by bundle_kokkos.cmake: finds the Kokkos that the install carries.

set(kindling_bundle "${PACKAGE_PREFIX_DIR}/libexec/kindling")
if(NOT TARGET Kokkos::kokkos)
  find_dependency(Kokkos PATHS "${kindling_bundle}/kokkos" NO_DEFAULT_PATH)
endif()
if(NOT TARGET Kokkos::kokkoskernels)
  find_dependency(KokkosKernels PATHS "${kindling_bundle}/kokkos" NO_DEFAULT_PATH)
endif()
