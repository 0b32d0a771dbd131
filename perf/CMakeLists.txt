find_package(benchmark REQUIRED)

function(kindling_perf_program target)
  add_executable(${target} ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE kindling::core)
  kindling_compile_options(${target})
endfunction()

kindling_perf_program(kindling_bench bench.cpp)
target_link_libraries(kindling_bench PRIVATE benchmark::benchmark)
kindling_perf_program(stream_quality stream_quality.cpp)

if(KINDLING_ENABLE_IO)
  kindling_perf_program(raw_write raw_write.cpp)
  target_link_libraries(raw_write PRIVATE kindling::kindling)
endif()
