foreach(program bits philox rates)
  kindling_perf_program(kindling_gpu_${program} ${program}.cpp)
endforeach()
kindling_device_sources(kindling_gpu_bits)
kindling_device_sources(kindling_gpu_philox)
if(NOT KINDLING_BUILD_TESTS)
  return()
endif()

# The component gpu_check is what scripts/check-gpu packs.
set(programs kindling_gpu_bits kindling_gpu_philox kindling_gpu_rates conformance library_tests
             released_values released_values_1_1 released_values_1_2)
add_custom_target(gpu_check DEPENDS ${programs})
set(only_on_request COMPONENT gpu_check EXCLUDE_FROM_ALL)
install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET gpu_check_libraries RUNTIME DESTINATION bin ${only_on_request})
if(BUILD_SHARED_LIBS)
  install(TARGETS kindling_core RUNTIME_DEPENDENCY_SET gpu_check_libraries LIBRARY DESTINATION lib ${only_on_request})
endif()
if(KINDLING_SIMULATE_GPU)
  install(TARGETS simulated_gpu RUNTIME_DEPENDENCY_SET gpu_check_libraries LIBRARY DESTINATION lib ${only_on_request})
endif()
# The C library, NVIDIA's driver and ROCm's runtime must be the machine's own.
string(REPLACE ":" ";" module_folders "$ENV{LD_LIBRARY_PATH}")
install(RUNTIME_DEPENDENCY_SET gpu_check_libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^ld64" "^lib(c|m|dl|rt|pthread|cuda|amdhip64|hsa-runtime64)[.]so"
  DIRECTORIES ${module_folders} ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
  LIBRARY DESTINATION lib ${only_on_request})
install(PROGRAMS run DESTINATION . ${only_on_request})
install(FILES with_pytorch.py ${PROJECT_SOURCE_DIR}/LICENSE ${CMAKE_CURRENT_BINARY_DIR}/build.txt DESTINATION . ${only_on_request})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/tests/pytorch_cases/data/ DESTINATION cases ${only_on_request})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/tests/released/data/ DESTINATION pinned ${only_on_request}
  FILES_MATCHING PATTERN "values*.txt")
file(CONFIGURE OUTPUT build.txt @ONLY CONTENT
  "Kindling @PROJECT_VERSION@ on Kokkos @Kokkos_VERSION@ for @Kokkos_DEVICES@ @Kokkos_ARCH@, by @CMAKE_CXX_COMPILER_ID@ @CMAKE_CXX_COMPILER_VERSION@\n")
