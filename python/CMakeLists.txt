find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE of_interpreter OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED HINTS ${of_interpreter})
set(KINDLING_INSTALL_PYTHONDIR lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages
  CACHE STRING "Where the Python package is installed, below the prefix")

nanobind_add_module(kindling_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN kindling
  src/arguments.cpp
  src/call.cpp
  src/exchange.cpp
  src/factories.cpp
  src/for_torch.cpp
  src/foreign_pages.cpp
  src/generator.cpp
  src/module.cpp
  src/properties.cpp
  src/recipe.cpp
  src/runtime.cpp
  src/selection.cpp
  src/tensor.cpp)
target_include_directories(kindling_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kindling_python PRIVATE kindling::core nlohmann_json::nlohmann_json)
if(KINDLING_ENABLE_IO)
  target_sources(kindling_python PRIVATE src/files.cpp)
  target_link_libraries(kindling_python PRIVATE kindling_front)
  target_compile_definitions(kindling_python PRIVATE KINDLING_HAS_IO)
endif()
# With an RPATH in place of a RUNPATH, the interpreter's own counts too. So conda's Python loads its
# libstdc++, which its PyTorch needs, and not the system's older one.
target_link_options(kindling_python PRIVATE LINKER:--disable-new-dtags LINKER:--exclude-libs,ALL)
kindling_compile_options(kindling_python)
kindling_device_sources(kindling_python)
kindling_device_sources(nanobind-static)
kindling_compile_by_folder(kindling_python)

# The build folder's python/ is the whole package, for PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/kindling)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kindling kindling/*.py kindling/*.pyi)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources ITEMS py.typed torch)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kindling/${source} ${package}/${source} SYMBOLIC)
endforeach()

file(RELATIVE_PATH libraries /${KINDLING_INSTALL_PYTHONDIR}/kindling /${CMAKE_INSTALL_LIBDIR})
set_target_properties(kindling_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH "$ORIGIN/${libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS kindling_python DESTINATION ${KINDLING_INSTALL_PYTHONDIR}/kindling COMPONENT python)
install(DIRECTORY kindling DESTINATION ${KINDLING_INSTALL_PYTHONDIR} COMPONENT python PATTERN __pycache__ EXCLUDE)
