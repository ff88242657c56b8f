# Installs the library and tells pkg-config and find_package about it. No installed file names the
# prefix, so an install can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS brigade brigade_static EXPORT Brigade
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(folder IN LISTS brigade_public_includes)
  install(DIRECTORY ${folder}/brigade TYPE INCLUDE)
endforeach()
set(manual_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/brigade)
install(FILES LICENSE DESTINATION ${manual_folder})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Brigade)
install(EXPORT Brigade NAMESPACE Brigade:: FILE BrigadeTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(BrigadeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/BrigadeConfig.cmake ${PROJECT_BINARY_DIR}/BrigadeConfigVersion.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH prefix_from_pc_file ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pc_file ${prefix_from_pc_file})
configure_file(cmake/brigade.pc.in brigade.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/brigade.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The manual links to the examples, so they keep their places beside it.
install(DIRECTORY docs DESTINATION ${manual_folder})
install(DIRECTORY bindings/cpp bindings/example-vm bindings/minimal bindings/python
  DESTINATION ${manual_folder}/bindings
  PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES tools/bench/README.md DESTINATION ${manual_folder}/tools/bench)
install(FILES tools/bench/features/README.md DESTINATION ${manual_folder}/tools/bench/features)
