pkg_check_modules(TOOL_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL glib-2.0 jansson)

# The build tree mirrors the install (bin/, lib/, libexec/), so the command finds its parts by one
# relative path. Each subfolder adds its sources to this target.
add_executable(brigade_command main.c)
set_target_properties(brigade_command PROPERTIES
  OUTPUT_NAME brigade RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(brigade_command PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(brigade_command PRIVATE brigade_static PkgConfig::TOOL_LIBRARIES)
