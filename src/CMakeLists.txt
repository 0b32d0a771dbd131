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
  ops/blas.cpp
  ops/order.cpp
  ops/pointwise.cpp
  ops/reductions.cpp
  ops/selection.cpp
  ops/spmv.cpp
  backend/gpu.cpp
  backend/gpu_memory.cpp
  backend/profiling.cpp
  backend/runtime.cpp
  backend/threads.cpp
  fill/constant.cpp
  fill/copy.cpp
  fill/steps.cpp
  random/permutation_portable.cpp
  random/philox/portable_kernel.cpp
  random/pools/kernel.cpp
  random/xorshift64/portable_kernel.cpp
  random/xorshift64/scattered_portable.cpp
  recipe/fields/portable_kernel.cpp
  recipe/sources/given.cpp
  recipe/sources/powers.cpp
  recipe/sources/waits_and_counts.cpp
  recipe/varying_kernels.cpp)

# Highway compiles each of these once for every SIMD target, by having it include itself.
set(simd_sources
  random/xorshift64/host_kernel.cpp
  random/xorshift64/neighbours.cpp
  random/xorshift64/scattered_host.cpp
  fill/bytes.cpp
  fill/outside.cpp
  fill/scatter.cpp
  ops/row_sums.cpp
  random/mt19937/kernels.cpp
  random/philox/host_kernel.cpp
  random/finish.cpp
  random/permutation_host.cpp
  recipe/fields/noise.cpp)

kindling_library(kindling_core core
  ${kernel_sources}
  ${simd_sources}
  base/fail.cpp
  base/names.cpp
  base/paths.cpp
  base/posix_file.cpp
  base/system_memory.cpp
  base/text.cpp
  backend/allocation.cpp
  backend/device.cpp
  backend/scratch.cpp
  backend/simd.cpp
  backend/spare_pages.cpp
  backend/writing.cpp
  tensor/box.cpp
  tensor/dtype.cpp
  tensor/element.cpp
  tensor/grad_mode.cpp
  tensor/layout.cpp
  tensor/print.cpp
  tensor/scalar_text.cpp
  tensor/strides.cpp
  tensor/tensor.cpp
  tensor/tensor_impl.cpp
  tensor/view_checks.cpp
  fill/convert.cpp
  fill/destination.cpp
  fill/map_panels.cpp
  fill/panel.cpp
  fill/rows.cpp
  fill/runs.cpp
  fill/steps_host.cpp
  fill/tiling.cpp
  random/distribution.cpp
  random/draws.cpp
  random/engine_table.cpp
  random/generator.cpp
  random/key.cpp
  random/keyed_state.cpp
  random/mass.cpp
  random/mt19937/engine.cpp
  random/mt19937/jump.cpp
  random/mt19937/torch_call.cpp
  random/mt19937/torch_order.cpp
  random/mt19937/words.cpp
  random/permutation.cpp
  random/philox/bounds.cpp
  random/philox/cards.cpp
  random/philox/engine.cpp
  random/pools/engine.cpp
  random/transforms/feistel.cpp
  random/xorshift64/compiled_draws.cpp
  random/xorshift64/engine.cpp
  random/xorshift64/strands.cpp
  recipe/by_id.cpp
  recipe/factory.cpp
  recipe/fields/axis_filter.cpp
  recipe/fields/field.cpp
  recipe/fields/host_kernel.cpp
  recipe/json.cpp
  recipe/materialize.cpp
  recipe/plan.cpp
  recipe/print.cpp
  recipe/random_source.cpp
  recipe/recipe.cpp
  recipe/sources/constant.cpp
  recipe/sources/draw.cpp
  recipe/sources/field.cpp
  recipe/sources/identity.cpp
  recipe/sources/permutation.cpp
  recipe/sources/steps.cpp
  recipe/sources/varying.cpp
  factories/bernoulli.cpp
  factories/build.cpp
  factories/catalog.cpp
  factories/field_rule.cpp
  factories/fixed_rules.cpp
  factories/from_values.cpp
  factories/init.cpp
  factories/init_matrices.cpp
  factories/inputs.cpp
  factories/like.cpp
  factories/orthonormal.cpp
  factories/random_rules.cpp
  factories/refill.cpp
  factories/value_range.cpp
  autograd/graph.cpp
  ops/backward.cpp
  ops/closeness.cpp
  ops/copies.cpp
  ops/elementary.cpp
  ops/extremes.cpp
  ops/host_sums.cpp
  ops/in_place.cpp
  ops/joining.cpp
  ops/matmul.cpp
  ops/promotion.cpp
  ops/recording.cpp
  ops/sparse.cpp
  ops/variance.cpp
  ops/views.cpp)
kindling_device_sources(kindling_core ${kernel_sources})
kindling_compile_by_folder(kindling_core APART ${kernel_sources} ALONE ${simd_sources} ops/blas.cpp)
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
  distributed/distributed_tensor.cpp
  distributed/grid.cpp
  distributed/node_memory.cpp
  distributed/partition.cpp
  distributed/row_routes.cpp
  distributed/rows.cpp
  distributed/same_file.cpp
  distributed/team.cpp
  job/callbacks.cpp
  job/chunk_table.cpp
  job/claim.cpp
  job/contents.cpp
  job/description.cpp
  job/digest.cpp
  job/digest_kernel.cpp
  job/discard.cpp
  job/geometry.cpp
  job/job.cpp
  job/journal.cpp
  job/options.cpp
  job/schedule.cpp
  job/share.cpp
  job/slab_maker.cpp
  job/slabs.cpp
  job/tally.cpp
  job/tensor_names.cpp
  hdf5/attributes.cpp
  hdf5/chunk_filter.cpp
  hdf5/chunk_index.cpp
  hdf5/chunk_tree.cpp
  hdf5/compressed_output.cpp
  hdf5/dataset.cpp
  hdf5/dataset_points.cpp
  hdf5/format.cpp
  hdf5/handle.cpp
  hdf5/links.cpp
  hdf5/listing.cpp
  hdf5/mpi_io.cpp
  hdf5/outputs.cpp
  hdf5/partial_file.cpp
  hdf5/raw_file.cpp
  hdf5/read.cpp
  hdf5/read_rows.cpp
  hdf5/side_file.cpp
  hdf5/stored_digests.cpp
  hdf5/types.cpp
  hdf5/write.cpp
  hdf5/write_file.cpp
  hdf5/xdmf.cpp)
kindling_device_sources(kindling_io ${io_kernel_sources})
kindling_compile_by_folder(kindling_io ALONE job/digest_kernel.cpp ${io_kernel_sources})
set_target_properties(kindling_io PROPERTIES OUTPUT_NAME kindling)
target_link_libraries(kindling_io PUBLIC kindling::core MPI::MPI_C HDF5::HDF5 PRIVATE ZLIB::ZLIB)
# Only MPI's C interface is linked.
target_compile_definitions(kindling_io PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# What a front end needs beyond the libraries: decks, reports, and looking into files. It is not
# installed, so that the libraries' users need none of its dependencies.
add_library(kindling_front STATIC
  base/display.cpp
  base/unicode.cpp
  analysis/about.cpp
  analysis/axis.cpp
  analysis/circumstances.cpp
  analysis/comparison.cpp
  analysis/heat_map.cpp
  analysis/heat_map_svg.cpp
  analysis/histogram_svg.cpp
  analysis/inspect.cpp
  analysis/inspection_json.cpp
  analysis/inspection_svg.cpp
  analysis/inspection_text.cpp
  analysis/own_attributes.cpp
  analysis/slice.cpp
  analysis/statistics.cpp
  analysis/stored_parts.cpp
  analysis/svg.cpp
  analysis/timings.cpp
  analysis/verdicts.cpp
  analysis/verify.cpp
  deck/attributes.cpp
  deck/deck.cpp
  deck/deck_job.cpp
  deck/dry_run.cpp
  deck/flags.cpp
  deck/io_table.cpp
  deck/job_request.cpp
  deck/job_runs.cpp
  deck/judgement.cpp
  deck/name_pattern.cpp
  deck/operands.cpp
  deck/overrides.cpp
  deck/prelexer.cpp
  deck/recipes.cpp
  deck/references.cpp
  deck/report.cpp
  deck/report_json.cpp
  deck/setting.cpp
  deck/sizes.cpp
  deck/stored_deck.cpp
  deck/tables.cpp
  deck/tensor_keys.cpp
  deck/text.cpp
  deck/toml_setting.cpp
  deck/typed_values.cpp)
set_target_properties(kindling_front PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(kindling_front PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kindling_front
  PUBLIC kindling::kindling fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE ICU::uc tomlplusplus::tomlplusplus)

add_executable(kindling_program
  app/command_line.cpp
  app/environment.cpp
  app/fair_threads.cpp
  app/flag_tables.cpp
  app/info_command.cpp
  app/inspect_command.cpp
  app/job_command.cpp
  app/kokkos_arguments.cpp
  app/launch.cpp
  app/main.cpp
  app/mpi_session.cpp
  app/process.cpp
  app/progress.cpp
  app/signals.cpp
  app/verify_command.cpp
  app/xdmf_command.cpp)
add_executable(kindling::program ALIAS kindling_program)
set_target_properties(kindling_program PROPERTIES
  OUTPUT_NAME kindling EXPORT_NAME program RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(kindling_program PRIVATE kindling_front CLI11::CLI11)

foreach(target kindling_front kindling_program)
  kindling_compile_options(${target})
  kindling_device_sources(${target})
  kindling_compile_by_folder(${target} ALONE analysis/statistics.cpp)
  # These parse and print, and the libraries do the work. This halves their build time.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
set_property(SOURCE analysis/statistics.cpp APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
