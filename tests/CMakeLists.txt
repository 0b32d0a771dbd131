find_package(GTest REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

if(KINDLING_SIMULATE_GPU)
  add_subdirectory(simulated_gpu)
endif()

# kindling_test_program(NAME SOURCES ... [DEVICE_SOURCES ...] LIBRARIES ...)
function(kindling_test_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEVICE_SOURCES;LIBRARIES")
  add_executable(${target} ${arg_DEVICE_SOURCES} ${arg_SOURCES})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE kindling::core ${arg_LIBRARIES})
  kindling_compile_options(${target})
  kindling_device_sources(${target} ${arg_DEVICE_SOURCES})
  kindling_compile_by_folder(${target} APART ${arg_DEVICE_SOURCES})
  # Tests spend their time in the library, so optimising them would only slow the build.
  if(NOT KINDLING_USES_NVCC)
    target_compile_options(${target} PRIVATE -O0)
  endif()
endfunction()

# Open MPI 6 warns of the name that 5 needs.
set(mapping rmaps_default_mapping_policy)
if(KINDLING_ENABLE_IO)
  execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher_version ERROR_QUIET)
  if(launcher_version MATCHES "Open MPI[)] [6-9]")
    set(mapping mapby)
  endif()
endif()
# Open MPI refuses root, and more ranks than cores, unless it is told otherwise. The libraries of its
# `mtl` networks, which one machine has no use for, take a fifth of a second to load, and after a failure
# it waits two seconds for ranks that have ended.
set(test_environment
  OMP_PROC_BIND=false OMP_WAIT_POLICY=passive KOKKOS_DISABLE_WARNINGS=1
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_mtl=^psm,psm2,ofi OMPI_MCA_odls_base_sigkill_timeout=0
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_${mapping}=:oversubscribe)

# kindling_test(NAME COMMAND ... [ENVIRONMENT ...])
function(kindling_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${test_environment};${arg_ENVIRONMENT}")
endfunction()

kindling_test_program(conformance
  SOURCES pytorch_cases/calls.cpp pytorch_cases/case_values.cpp pytorch_cases/causes.cpp
          pytorch_cases/check_calls.cpp pytorch_cases/expectations.cpp pytorch_cases/main.cpp
  LIBRARIES nlohmann_json::nlohmann_json OpenSSL::Crypto)
kindling_test(conformance COMMAND conformance ${CMAKE_CURRENT_SOURCE_DIR}/pytorch_cases/data)

kindling_test_program(library_tests
  DEVICE_SOURCES library/by_id_test.cpp library/embedding_test.cpp library/keyed_pool_test.cpp library/kokkos_test.cpp
  SOURCES library/autograd_test.cpp library/distribution_test.cpp library/float_mode_test.cpp
          library/generator_test.cpp library/gpu_kernels_test.cpp library/main.cpp library/messages_test.cpp
          library/same_bits_test.cpp library/tensor_test.cpp library/threads_test.cpp library/vector_paths_test.cpp
          library/card_recordings_test.cpp library/philox_test.cpp library/field_test.cpp library/varying_test.cpp
          library/checks_test.cpp
  LIBRARIES GTest::gtest OpenSSL::Crypto)
kindling_test(library.1_thread COMMAND library_tests ENVIRONMENT OMP_NUM_THREADS=1 ASAN_OPTIONS=allocator_may_return_null=1)
if(Kokkos_ENABLE_OPENMP AND NOT KINDLING_SIMULATE_GPU)
  kindling_test(library.3_threads COMMAND library_tests ENVIRONMENT OMP_NUM_THREADS=3)
endif()

# kindling_consumer(NAME FLAG...): an application's kernels, with its own flags and none of ours.
function(kindling_consumer name)
  add_executable(consumer_${name} library/consumer.cpp)
  target_link_libraries(consumer_${name} PRIVATE kindling::core)
  target_compile_options(consumer_${name} PRIVATE -Wall -Wextra $<$<BOOL:${KINDLING_WARNINGS_AS_ERRORS}>:-Werror> ${ARGN})
  if(-ffast-math IN_LIST ARGN) # linked with it, a program flushes subnormals
    target_link_options(consumer_${name} PRIVATE -ffast-math)
  endif()
  kindling_test(consumer.${name} COMMAND consumer_${name})
endfunction()

set(native $<$<NOT:$<BOOL:${CMAKE_CROSSCOMPILING}>>:-march=native>)
set(fused -ffp-contract=fast $<$<BOOL:${KINDLING_USES_NVCC}>:--fmad=true>)
set(unfused -ffp-contract=off $<$<BOOL:${KINDLING_USES_NVCC}>:--fmad=false>)
kindling_consumer(checked -O0 -DKOKKOS_ENABLE_DEBUG_BOUNDS_CHECK=)
if(KINDLING_USES_NVCC)
  kindling_consumer(fast -O3 ${native} -ffast-math --use_fast_math)
elseif(NOT Kokkos_ENABLE_HIP AND NOT Kokkos_ENABLE_CUDA)
  kindling_consumer(fast -O3 ${native} -ffast-math)
endif()
if(KINDLING_TEST_EVERY_CONSUMER)
  foreach(level 0 1 2 3)
    foreach(contraction fused unfused)
      kindling_consumer(O${level}_${contraction} -O${level} ${${contraction}})
      kindling_consumer(O${level}_native_${contraction} -O${level} ${native} ${${contraction}})
    endforeach()
  endforeach()
endif()

if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  add_executable(gpu_root_test library/gpu_root_test.cpp)
  target_link_libraries(gpu_root_test PRIVATE kindling::core GTest::gtest_main)
  kindling_compile_options(gpu_root_test)
  kindling_test(gpu_root COMMAND gpu_root_test)
endif()

# For scripts/check-slow.
add_executable(every_float EXCLUDE_FROM_ALL library/every_float.cpp)
target_link_libraries(every_float PRIVATE kindling::core)
kindling_compile_options(every_float)

if(KINDLING_SIMULATE_GPU)
  kindling_test_program(device_tests DEVICE_SOURCES simulated_gpu/device_test.cpp LIBRARIES GTest::gtest)
  kindling_test(simulated_gpu COMMAND device_tests ENVIRONMENT OMP_NUM_THREADS=1)
endif()

kindling_test_program(lifetime_test DEVICE_SOURCES library/lifetime_test.cpp LIBRARIES GTest::gtest_main)
# It leaks a View on purpose, which is all that can be done with one after Kokkos::finalize.
kindling_test(lifetime COMMAND lifetime_test ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

# kindling_released_test(NAME PROGRAM EXPECTED [ARGUMENT]): it must print what a release printed.
function(kindling_released_test name program expected)
  kindling_test(released.${name}
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${program}> -DARGUMENT=${ARGN}
            -DEXPECTED=${CMAKE_CURRENT_SOURCE_DIR}/released/data/${expected}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/released/same_output.cmake
    ENVIRONMENT ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)
endfunction()

foreach(table values values_1_1 values_1_2)
  kindling_test_program(released_${table} SOURCES released/${table}.cpp)
  kindling_released_test(${table} released_${table} ${table}.txt)
  if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
    kindling_released_test(${table}_on_gpu released_${table} ${table}.txt gpu)
  endif()
endforeach()

if(TARGET kindling::c)
  kindling_test_program(c_tests SOURCES c/interface_test.cpp LIBRARIES kindling::c GTest::gtest_main)
  kindling_test(c COMMAND c_tests ENVIRONMENT OMP_NUM_THREADS=3)
  add_executable(c_program_1_2 released/c_program_1_2.c)
  target_link_libraries(c_program_1_2 PRIVATE kindling::c)
  kindling_released_test(c_program_1_2 c_program_1_2 c_program_1_2.txt)
endif()
if(KINDLING_ENABLE_FORTRAN)
  find_package(OpenMP COMPONENTS Fortran)
  add_executable(fortran_tests fortran/module_test.f90)
  target_link_libraries(fortran_tests PRIVATE kindling::fortran $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_Fortran>)
  kindling_fortran_options(fortran_tests)
  target_compile_options(fortran_tests PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-O0 -ffpe-trap=invalid,zero,overflow>)
  kindling_test(fortran COMMAND fortran_tests ENVIRONMENT OMP_NUM_THREADS=3)
  add_executable(fortran_program_1_2 released/fortran_program_1_2.f90)
  target_link_libraries(fortran_program_1_2 PRIVATE kindling::fortran)
  kindling_released_test(fortran_program_1_2 fortran_program_1_2 fortran_program_1_2.txt)
endif()

if(KINDLING_BUILD_EXAMPLES)
  kindling_test(example.basics COMMAND example_basics)
  set_tests_properties(example.basics PROPERTIES PASS_REGULAR_EXPRESSION "0.3367,  0.1288,  0.2345")
  kindling_test(example.train COMMAND example_train)
  set_tests_properties(example.train PROPERTIES PASS_REGULAR_EXPRESSION "final loss 0\\.000[0-9]")
endif()

if(NOT KINDLING_ENABLE_IO)
  return()
endif()

target_link_libraries(lifetime_test PRIVATE kindling::kindling)
target_compile_definitions(lifetime_test PRIVATE WITH_HDF5)

kindling_test_program(parallel_tests
  SOURCES parallel/digest_test.cpp parallel/distributed_test.cpp parallel/hdf5_test.cpp parallel/main.cpp
          parallel/rows_test.cpp parallel/description_test.cpp
  LIBRARIES kindling::kindling GTest::gtest)
foreach(ranks 1 2 3 6 7)
  kindling_test(parallel.${ranks}_ranks
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} $<TARGET_FILE:parallel_tests> --gtest_brief=1
    ENVIRONMENT OMP_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0)
endforeach()

foreach(program program_1_0 program_1_1 program_1_2)
  kindling_test_program(${program} DEVICE_SOURCES released/${program}.cpp LIBRARIES kindling::kindling)
  kindling_released_test(${program} ${program} ${program}.txt)
endforeach()

# Each public header compiles by itself. A GPU build would take minutes to say the same.
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*.hpp)
  if(NOT KINDLING_HAS_KOKKOS_SPARSE)
    list(REMOVE_ITEM headers kindling/kokkos_sparse.hpp)
  endif()
  add_library(public_headers OBJECT)
  target_link_libraries(public_headers PRIVATE kindling::kindling)
  target_compile_options(public_headers PRIVATE -O0)
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT headers/${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(public_headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.cpp)
  endforeach()
endif()

foreach(preload file_faults mpi_log)
  add_library(${preload} MODULE program/${preload}.cpp)
  target_compile_features(${preload} PRIVATE cxx_std_20)
  target_compile_options(${preload} PRIVATE -Wall -Wextra $<$<BOOL:${KINDLING_WARNINGS_AS_ERRORS}>:-Werror>)
endforeach()
find_path(FUSE3_INCLUDE_DIR fuse_lowlevel.h PATH_SUFFIXES fuse3)
find_library(FUSE3_LIBRARY fuse3)
if(FUSE3_INCLUDE_DIR AND FUSE3_LIBRARY AND NOT KINDLING_SIMULATE_GPU)
  add_executable(write_back_cache program/write_back_cache.cpp)
  target_compile_features(write_back_cache PRIVATE cxx_std_20)
  target_include_directories(write_back_cache SYSTEM PRIVATE ${FUSE3_INCLUDE_DIR})
  target_link_libraries(write_back_cache PRIVATE ${FUSE3_LIBRARY})
endif()
target_link_libraries(file_faults PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(mpi_log PRIVATE MPI::MPI_C)
target_compile_definitions(mpi_log PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# These drive the program as a user does, and read its files with h5py and h5dump.
find_package(Python3 3.11 COMPONENTS Interpreter)
if(Python3_FOUND)
  execute_process(COMMAND ${Python3_EXECUTABLE} -c "import pytest, h5py" RESULT_VARIABLE lacks_modules ERROR_QUIET)
endif()
set(topics faults hosts methods parts costs compression resume stream output decks typed command_line launch paths syncs inspect
           foreign plots xdmf mini_app scaling released tools setup layout philox kernels
           fields solenoidal points inputs distributions physics dims statistics verify growth)
if(KINDLING_ENABLE_FORTRAN)
  list(APPEND topics fortran)
endif()
if(KINDLING_SIMULATE_GPU)
  # The others make far more values than it can in good time.
  set(topics released simulated_gpu kernels)
endif()
if(NOT Python3_FOUND OR lacks_modules)
  # ctest then lists each of them as skipped.
  foreach(topic IN LISTS topics)
    kindling_test(program.${topic} COMMAND ${CMAKE_COMMAND} -E echo "It needs Python 3.11, pytest and h5py")
    set_tests_properties(program.${topic} PROPERTIES SKIP_REGULAR_EXPRESSION "It needs")
  endforeach()
  return()
endif()
foreach(topic IN LISTS topics)
  # Their large samples are for scripts/dev/check-oracles, even where SciPy is installed.
  set(without_oracles "")
  if(topic MATCHES "fields|points|distributions")
    set(without_oracles -k "not scipy and not gstools")
  endif()
  kindling_test(program.${topic}
    COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/program/test_${topic}.py ${without_oracles}
    ENVIRONMENT KINDLING_BUILD=${PROJECT_BINARY_DIR} KINDLING_MPIEXEC=${MPIEXEC_EXECUTABLE}
                CMAKE_GENERATOR=${CMAKE_GENERATOR}
                ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0)
endforeach()

if(KINDLING_ENABLE_PYTHON AND KINDLING_SIMULATE_GPU)
  kindling_test(python
    COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python/test_simulated_gpu.py
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python SIMULATED_GPU_LIBRARY=$<TARGET_FILE:simulated_gpu>)
elseif(KINDLING_ENABLE_PYTHON)
  # Those that need PyTorch skip without it; scripts/dev/check-python runs them.
  kindling_test(python
    COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python KINDLING_MPIEXEC=${MPIEXEC_EXECUTABLE})
endif()
