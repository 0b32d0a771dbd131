# Installed beside kindlingConfig.cmake by bundle_runtime.cmake: finds the Kokkos that the install
# carries, and links programs to the loader that this Kokkos needs.

set(kindling_bundle "${PACKAGE_PREFIX_DIR}/libexec/kindling")
if(NOT TARGET Kokkos::kokkos)
  find_dependency(Kokkos PATHS "${kindling_bundle}/kokkos" NO_DEFAULT_PATH)
endif()
if(NOT TARGET Kokkos::kokkoskernels)
  find_dependency(KokkosKernels PATHS "${kindling_bundle}/kokkos" NO_DEFAULT_PATH)
endif()

file(GLOB kindling_loader "${kindling_bundle}/ld-linux*")
# With the checkout's toolchain file, programs have a loader already.
if(kindling_loader AND NOT CMAKE_EXE_LINKER_FLAGS MATCHES "dynamic-linker")
  set(kindling_loader_options
    "--dynamic-linker=${kindling_loader}" "-rpath=${kindling_bundle}" --disable-new-dtags --allow-shlib-undefined)
  list(TRANSFORM kindling_loader_options REPLACE "(.+)"
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:\\1>")
  set_property(TARGET Kokkos::kokkos APPEND PROPERTY INTERFACE_LINK_OPTIONS ${kindling_loader_options})
endif()
