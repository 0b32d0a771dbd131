# Named by the fallback toolchain file. An install then carries the unpacked Kokkos, Kokkos Kernels,
# libraries and loader. bin/kindling becomes a script that starts the program with them, and
# find_package(kindling) finds them too.

function(kindling_bundle_runtime)
  set(scripts "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(bundle libexec/kindling)
  foreach(folder IN LISTS KINDLING_BUNDLED_FOLDERS)
    file(GLOB libraries "${folder}/*.so.*")
    install(PROGRAMS ${libraries} DESTINATION ${bundle})
  endforeach()

  list(REMOVE_DUPLICATES KINDLING_BUNDLED_PREFIXES)
  foreach(prefix IN LISTS KINDLING_BUNDLED_PREFIXES)
    install(DIRECTORY "${prefix}/include" "${prefix}/lib" DESTINATION ${bundle}/kokkos)
  endforeach()
  install(FILES "${scripts}/kindlingBundle.cmake" DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/kindling)

  if(TARGET kindling_program)
    install(TARGETS kindling_program DESTINATION ${bundle})
    install(CODE "file(REMOVE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/kindling\")")
    install(PROGRAMS "${scripts}/bundled_launcher" DESTINATION bin RENAME kindling)
  endif()
endfunction()

cmake_language(DEFER CALL kindling_bundle_runtime)
