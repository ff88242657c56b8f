# find_package(Brigade) defines Brigade::brigade, the shared library, and Brigade::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/BrigadeTargets.cmake)
