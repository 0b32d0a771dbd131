find_package(OpenSSL REQUIRED COMPONENTS Crypto)

function(kindling_test_program target)
  add_executable(${target} ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE kindling::core)
  kindling_compile_options(${target})
  # Tests spend their time in the library, so optimising them would only slow the build.
  target_compile_options(${target} PRIVATE -O0)
endfunction()

kindling_test_program(conformance
  pytorch_cases/main.cpp pytorch_cases/calls.cpp pytorch_cases/case_values.cpp pytorch_cases/expectations.cpp)
target_link_libraries(conformance PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto)
set_property(SOURCE pytorch_cases/main.cpp APPEND PROPERTY COMPILE_DEFINITIONS KINDLING_CONFORMANCE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/pytorch_cases/data")
