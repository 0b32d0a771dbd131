# A project of someone else's, which uses Kindling installed or, given its sources, as a subdirectory.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

if(KINDLING_SOURCE_DIR)
  add_subdirectory(${KINDLING_SOURCE_DIR} kindling)
else()
  find_package(kindling 1.0 REQUIRED)
endif()

add_executable(outside outside.cpp)
if(TARGET kindling::kindling)
  target_link_libraries(outside PRIVATE kindling::kindling)
  target_compile_definitions(outside PRIVATE WITH_HDF5)
else()
  target_link_libraries(outside PRIVATE kindling::core)
endif()
