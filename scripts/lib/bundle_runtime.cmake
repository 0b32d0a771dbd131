# Named by the fallback toolchain file. An install then carries the unpacked libraries and their
# loader, and bin/kindling becomes a script that starts the program with them.

set(KINDLING_BUNDLE_LAUNCHER "${CMAKE_CURRENT_LIST_DIR}/bundled_launcher")

function(kindling_bundle_runtime)
  if(NOT TARGET kindling_program)
    return()
  endif()
  foreach(folder IN LISTS KINDLING_BUNDLED_FOLDERS)
    file(GLOB libraries "${folder}/*.so.*")
    install(PROGRAMS ${libraries} DESTINATION libexec/kindling)
  endforeach()
  install(TARGETS kindling_program DESTINATION libexec/kindling)
  install(CODE "file(REMOVE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/kindling\")")
  install(PROGRAMS "${KINDLING_BUNDLE_LAUNCHER}" DESTINATION bin RENAME kindling)
endfunction()

cmake_language(DEFER CALL kindling_bundle_runtime)
