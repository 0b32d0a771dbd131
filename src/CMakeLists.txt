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
set(highway_sources
  core/simd.cpp
  random/host_kernels.cpp
  random/mt19937_kernels.cpp
  factories/scatter.cpp)
kindling_host_only_sources(${highway_sources} io/digest_kernel.cpp)

kindling_library(kindling_core core
  ${kernel_sources}
  ${highway_sources}
  core/device.cpp
  core/dtype.cpp
  core/element.cpp
  core/names.cpp
  core/print.cpp
  core/scalar_text.cpp
  core/storage.cpp
  core/strides.cpp
  core/tensor.cpp
  core/view_checks.cpp
  autograd/graph.cpp
  random/draw.cpp
  random/generator.cpp
  random/mt19937_jump.cpp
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
  factories/table.cpp
  ops/copies.cpp
  ops/in_place.cpp
  ops/matmul.cpp
  ops/promotion.cpp
  ops/recording.cpp
  ops/sparse.cpp
  ops/views.cpp)
target_link_libraries(kindling_core PUBLIC Kokkos::kokkos ${KINDLING_KOKKOS_KERNELS})
set_property(SOURCE core/backend.cpp APPEND PROPERTY COMPILE_DEFINITIONS KINDLING_VERSION="${PROJECT_VERSION}")
if(KINDLING_HAS_KOKKOS_SPARSE)
  target_compile_definitions(kindling_core PUBLIC KINDLING_HAS_KOKKOS_SPARSE)
endif()
