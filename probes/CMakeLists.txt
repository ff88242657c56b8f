brigade_add_layer(brigade_probes loader.c probe.c stamp.c)

# The LTTng provider is loaded by name. It lies beside the libraries, so the shared one searches its
# own directory, and the static one has its programs search there.
set_property(TARGET brigade APPEND PROPERTY BUILD_RPATH $ORIGIN)
set_property(TARGET brigade APPEND PROPERTY INSTALL_RPATH $ORIGIN)
cmake_path(APPEND installed_libraries $<INSTALL_PREFIX> ${CMAKE_INSTALL_LIBDIR})
target_link_options(brigade_static INTERFACE
  $<BUILD_INTERFACE:LINKER:-rpath,${brigade_library_folder}>
  $<INSTALL_INTERFACE:LINKER:-rpath,${installed_libraries}>)
if(BRIGADE_SANITIZE)
  # A sanitizer calls dlopen on the program's behalf, which honours RPATH but not RUNPATH.
  target_link_options(brigade_static INTERFACE LINKER:--disable-new-dtags)
  target_link_options(brigade INTERFACE LINKER:--disable-new-dtags)
endif()

pkg_check_modules(LTTNG_UST IMPORTED_TARGET lttng-ust>=2.13)
if(LTTNG_UST_FOUND)
  add_library(brigade_lttng MODULE lttng/provider.c)
  set_target_properties(brigade_lttng PROPERTIES OUTPUT_NAME brigade-lttng
    LIBRARY_OUTPUT_DIRECTORY ${brigade_library_folder} C_VISIBILITY_PRESET hidden)
  target_include_directories(brigade_lttng PRIVATE ${PROJECT_SOURCE_DIR})
  # Its code is lttng-ust's, ordered by an RCU that ThreadSanitizer cannot see.
  target_compile_options(brigade_lttng PRIVATE -fno-sanitize=thread)
  target_link_libraries(brigade_lttng PRIVATE PkgConfig::LTTNG_UST)
  add_dependencies(brigade brigade_lttng)
  add_dependencies(brigade_static brigade_lttng)
  install(TARGETS brigade_lttng DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT tools)
endif()
