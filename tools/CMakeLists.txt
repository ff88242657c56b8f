pkg_check_modules(TOOL_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL glib-2.0 jansson)

# The build tree mirrors the install (bin/, lib/, libexec/), so the command finds its parts by one
# relative path. Each subfolder adds its sources to this target.
add_executable(brigade_command main.c installation.c)
set_target_properties(brigade_command PROPERTIES
  OUTPUT_NAME brigade RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_compile_definitions(brigade_command PRIVATE BRIGADE_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
target_link_libraries(brigade_command PRIVATE brigade_common brigade_static)
install(TARGETS brigade_command DESTINATION bin)

# brigade_add_part(TARGET) builds a program or module into libexec/brigade/ and installs it there.
# The command finds it with installed_part().
function(brigade_add_part target)
  set(folder ${PROJECT_BINARY_DIR}/libexec/brigade)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder}
    INSTALL_RPATH "$ORIGIN/../../${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS ${target} DESTINATION libexec/brigade)
  add_dependencies(brigade_command ${target})
endfunction()

add_subdirectory(common)
add_subdirectory(page)
add_subdirectory(bench)
add_subdirectory(options)
add_subdirectory(run)
add_subdirectory(trace)
add_subdirectory(timeline)
add_subdirectory(profile)
add_subdirectory(trial)
add_subdirectory(sim)
add_subdirectory(stress)
