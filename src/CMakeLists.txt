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
  target_compile_definitions(${target} PRIVATE KINDLING_NEON=${KINDLING_NEON})
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> hwy::hwy)
  kindling_compile_options(${target})
endfunction()

# The only files that include Kokkos.
set(kernel_sources
  backend/memory.cpp
  backend/runtime.cpp
  backend/threads.cpp
  loops/copy.cpp
  random/philox/portable.cpp
  random/pools/engine.cpp
  random/xorshift64/portable.cpp
  factories/constant.cpp
  factories/counts/counts.cpp
  factories/field/points.cpp
  factories/field/portable.cpp
  factories/field/solenoidal.cpp
  factories/permutation.cpp
  factories/range.cpp
  factories/varying.cpp
  ops/comparisons.cpp
  ops/matmul.cpp
  ops/pointwise.cpp
  ops/reductions.cpp
  ops/selection.cpp)

# Highway compiles each of these once for every SIMD target, by having it include itself.
set(simd_sources
  loops/vectors.cpp
  random/finish.cpp
  random/mt19937/tuned.cpp
  random/philox/tuned.cpp
  random/xorshift64/sampler.cpp
  random/xorshift64/tuned.cpp
  factories/counts/tuned.cpp
  factories/feistel.cpp
  factories/field/lines.cpp
  ops/elementary.cpp)

kindling_library(kindling_core core
  ${kernel_sources}
  ${simd_sources}
  core/box.cpp
  core/dtype.cpp
  core/error.cpp
  core/files.cpp
  core/print.cpp
  core/shape.cpp
  core/system.cpp
  core/tensor.cpp
  core/text.cpp
  backend/simd.cpp
  loops/convert.cpp
  loops/destination.cpp
  loops/rows.cpp
  loops/runs.cpp
  random/distribution.cpp
  random/generator.cpp
  random/key.cpp
  random/keyed_state.cpp
  random/mt19937/engine.cpp
  random/mt19937/words.cpp
  random/philox/engine.cpp
  random/xorshift64/columns.cpp
  random/xorshift64/engine.cpp
  factories/build.cpp
  factories/catalog.cpp
  factories/field/covariance.cpp
  factories/field/field.cpp
  factories/field/points_tuned.cpp
  factories/field/tuned.cpp
  factories/from_values.cpp
  factories/init.cpp
  factories/inputs.cpp
  factories/json.cpp
  factories/normal.cpp
  factories/recipe.cpp
  factories/rules.cpp
  factories/source.cpp
  factories/uniform.cpp
  ops/graph.cpp
  ops/in_place.cpp
  ops/operands.cpp
  ops/sparse.cpp
  ops/views.cpp)
kindling_device_sources(kindling_core ${kernel_sources})
kindling_compile_by_folder(kindling_core APART ${kernel_sources} ALONE ${simd_sources} ops/matmul.cpp)
target_link_libraries(kindling_core PUBLIC Kokkos::kokkos ${KINDLING_KOKKOS_KERNELS})
target_compile_definitions(kindling_core PRIVATE KINDLING_VERSION=${PROJECT_VERSION})
if(KINDLING_HAS_KOKKOS_SPARSE)
  target_compile_definitions(kindling_core PUBLIC KINDLING_HAS_KOKKOS_SPARSE)
endif()

if(NOT KINDLING_ENABLE_IO)
  return()
endif()

set(io_kernel_sources job/digest_queued.cpp)
kindling_library(kindling_io kindling
  ${io_kernel_sources}
  distributed/communicator.cpp
  distributed/distributed_tensor.cpp
  distributed/partition.cpp
  distributed/rows.cpp
  distributed/same_file.cpp
  job/chunk_table.cpp
  job/contents.cpp
  job/description.cpp
  job/digest.cpp
  job/digest_kernel.cpp
  job/dimensions.cpp
  job/discard.cpp
  job/file_io.cpp
  job/geometry.cpp
  job/job.cpp
  job/journal.cpp
  job/options.cpp
  job/output_lock.cpp
  job/page_output.cpp
  job/rank_totals.cpp
  job/schedule.cpp
  job/share.cpp
  job/slab_maker.cpp
  job/slabs.cpp
  job/status.cpp
  job/tensor_names.cpp
  hdf5/attributes.cpp
  hdf5/chunk_filter.cpp
  hdf5/chunk_index.cpp
  hdf5/chunk_tree.cpp
  hdf5/compressed_output.cpp
  hdf5/dataset.cpp
  hdf5/dataset_input.cpp
  hdf5/dataset_points.cpp
  hdf5/dimension_scales.cpp
  hdf5/encoding.cpp
  hdf5/fill_file.cpp
  hdf5/format.cpp
  hdf5/handle.cpp
  hdf5/links.cpp
  hdf5/listing.cpp
  hdf5/mpi_io.cpp
  hdf5/outputs.cpp
  hdf5/partial_file.cpp
  hdf5/parts.cpp
  hdf5/raw_file.cpp
  hdf5/read.cpp
  hdf5/read_rows.cpp
  hdf5/side_file.cpp
  hdf5/slab_reader.cpp
  hdf5/types.cpp
  hdf5/write.cpp
  hdf5/write_file.cpp
  hdf5/xdmf.cpp
  hdf5/xdmf_grids.cpp)
kindling_device_sources(kindling_io ${io_kernel_sources})
kindling_compile_by_folder(kindling_io ALONE job/digest_kernel.cpp ${io_kernel_sources})
set_target_properties(kindling_io PROPERTIES OUTPUT_NAME kindling)
target_link_libraries(kindling_io PUBLIC kindling::core MPI::MPI_C HDF5::HDF5 PRIVATE kindling::libdeflate Threads::Threads)
# Only MPI's C interface is linked.
target_compile_definitions(kindling_io PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# What a front end needs beyond the libraries: decks, reports, and looking into files. It is not
# installed, so that the libraries' users need none of its dependencies.
add_library(kindling_front STATIC
  core/display.cpp
  inspect/inspect.cpp
  inspect/plots.cpp
  inspect/report.cpp
  inspect/run_info.cpp
  inspect/scan.cpp
  inspect/slice.cpp
  inspect/statistics.cpp
  inspect/sums.cpp
  inspect/timings.cpp
  inspect/verify.cpp
  deck/deck.cpp
  deck/deck_job.cpp
  deck/flags.cpp
  deck/given_values.cpp
  deck/input_files.cpp
  deck/job_request.cpp
  deck/name_pattern.cpp
  deck/recipes.cpp
  deck/report.cpp
  deck/stored_deck.cpp
  deck/tables.cpp
  deck/value.cpp)
set_target_properties(kindling_front PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(kindling_front PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kindling_front
  PUBLIC kindling::kindling fmt::fmt nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
  PRIVATE ICU::uc hwy::hwy)
target_compile_definitions(kindling_front PRIVATE KINDLING_NEON=${KINDLING_NEON})

add_executable(kindling_program
  app/command_line.cpp
  app/commands.cpp
  app/main.cpp
  app/mpi_session.cpp
  app/process.cpp
  app/progress.cpp)
add_executable(kindling::program ALIAS kindling_program)
set_target_properties(kindling_program PROPERTIES
  OUTPUT_NAME kindling EXPORT_NAME program RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(kindling_program PRIVATE kindling_front CLI11::CLI11)

foreach(target kindling_front kindling_program)
  kindling_compile_options(${target})
  kindling_device_sources(${target})
  kindling_compile_by_folder(${target} ALONE inspect/statistics.cpp inspect/sums.cpp)
  # These parse and print, and the libraries do the work. This halves their build time.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
set_property(SOURCE inspect/statistics.cpp inspect/sums.cpp APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
