function(kindling_library target name)
  add_library(${target} ${ARGN})
  add_library(kindling::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> hwy::hwy)
  kindling_compile_options(${target})
endfunction()

# The slowest files come first, so that a parallel build does not end on one of them.
set(kernel_sources
  ops/blas.cpp
  ops/pointwise.cpp
  ops/reductions.cpp
  ops/spmv.cpp
  random/portable_kernel.cpp
  factories/element_kernels.cpp
  core/backend.cpp
  core/copy.cpp)

kindling_library(kindling_core core
  ${kernel_sources}
  random/host_kernels.cpp
  core/device.cpp
  core/dtype.cpp
  core/element.cpp
  core/names.cpp
  core/print.cpp
  core/scalar_text.cpp
  core/simd.cpp
  core/storage.cpp
  core/strides.cpp
  core/tensor.cpp
  core/view_checks.cpp
  autograd/graph.cpp
  random/draw.cpp
  random/generator.cpp
  random/mt19937_jump.cpp
  random/mt19937_kernels.cpp
  random/mt19937_words.cpp
  random/torch_stream.cpp
  factories/build.cpp
  factories/fixed_rules.cpp
  factories/from_values.cpp
  factories/host_runs.cpp
  factories/init.cpp
  factories/materialize.cpp
  factories/plan.cpp
  factories/random_rules.cpp
  factories/recipe.cpp
  factories/recipe_json.cpp
  factories/scatter.cpp
  factories/table.cpp
  ops/copies.cpp
  ops/in_place.cpp
  ops/matmul.cpp
  ops/promotion.cpp
  ops/recording.cpp
  ops/sparse.cpp
  ops/views.cpp)
kindling_device_sources(kindling_core ${kernel_sources})
target_link_libraries(kindling_core PUBLIC Kokkos::kokkos ${KINDLING_KOKKOS_KERNELS})
set_property(SOURCE core/backend.cpp APPEND PROPERTY COMPILE_DEFINITIONS KINDLING_VERSION="${PROJECT_VERSION}")
if(KINDLING_HAS_KOKKOS_SPARSE)
  target_compile_definitions(kindling_core PUBLIC KINDLING_HAS_KOKKOS_SPARSE)
endif()

if(NOT KINDLING_ENABLE_IO)
  return()
endif()

kindling_library(kindling_io kindling
  distributed/distributed_tensor.cpp
  distributed/grid.cpp
  distributed/team.cpp
  io/dataset.cpp
  io/digest.cpp
  io/digest_kernel.cpp
  io/entries.cpp
  io/h5.cpp
  io/job.cpp
  io/journal.cpp
  io/output_claim.cpp
  io/posix_file.cpp
  io/read.cpp
  io/schedule.cpp
  io/slab_maker.cpp
  io/statistics.cpp
  io/tiling.cpp
  io/verify.cpp
  io/write.cpp)
kindling_device_sources(kindling_io)
set_target_properties(kindling_io PROPERTIES OUTPUT_NAME kindling)
target_link_libraries(kindling_io PUBLIC kindling::core MPI::MPI_C HDF5::HDF5)
# Only MPI's C interface is linked.
target_compile_definitions(kindling_io PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

add_executable(kindling_program
  app/command_line.cpp
  app/deck.cpp
  app/deck_recipes.cpp
  app/deck_text.cpp
  app/deck_toml.cpp
  app/expected_shares.cpp
  app/field.cpp
  app/info_command.cpp
  app/inspect_command.cpp
  app/inspection_svg.cpp
  app/inspection_text.cpp
  app/job_command.cpp
  app/job_request.cpp
  app/main.cpp
  app/name_ranges.cpp
  app/process.cpp
  app/progress.cpp
  app/report.cpp
  app/text.cpp
  app/verify_command.cpp
  app/xdmf.cpp)
add_executable(kindling::program ALIAS kindling_program)
set_target_properties(kindling_program PROPERTIES
  OUTPUT_NAME kindling EXPORT_NAME program RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(kindling_program PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kindling_program PRIVATE
  kindling::kindling CLI11::CLI11 tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)
kindling_compile_options(kindling_program)
kindling_device_sources(kindling_program)
# The program only parses and prints; the library does the work. This halves its build time.
target_compile_options(kindling_program PRIVATE $<$<CONFIG:Release>:-O1>)
