cmake_minimum_required(VERSION 3.22)

file(STRINGS scheduler/include/brigade/base.h version_line REGEX "define BRG_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(Brigade VERSION ${version} LANGUAGES C)

option(BRIGADE_TOOLS "Build the brigade command and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(BRIGADE_TESTS "Build the tests" OFF)
option(BRIGADE_WERROR "Treat compiler warnings as errors" OFF)
set(BRIGADE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

# Keeps a build folder of any name out of git, and so out of the tests' snapshot of the sources.
if(NOT EXISTS ${PROJECT_BINARY_DIR}/.gitignore)
  file(WRITE ${PROJECT_BINARY_DIR}/.gitignore "*\n")
endif()

include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library) # each component becomes a .deb
include(cmake/compiler.cmake)
include(cmake/library.cmake)
include(cmake/install.cmake)

add_subdirectory(probes)
add_subdirectory(scheduler)
add_subdirectory(plans)

if(BRIGADE_TOOLS OR BRIGADE_TESTS)
  add_subdirectory(bindings/example-vm)
  add_subdirectory(bindings/minimal)
  add_subdirectory(bindings/libgc)
  add_subdirectory(tools/shadow)
endif()
if(BRIGADE_TOOLS)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tools)
  add_subdirectory(tools)
  include(cmake/manual.cmake)
endif()
if(BRIGADE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/packages.cmake)
endif()
