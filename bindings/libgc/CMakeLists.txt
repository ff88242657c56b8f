# libgc.so.1 goes in a folder of its own, so that it never hides the system's.
add_library(brigade_libgc SHARED
  allocate.c collection.c debug.c finalizers.c kinds.c links.c pthreads.c refused.c roots.c scan.c
  settings.c stack.c start.c statistics.c stop.c table.c threads.c uncollectable.c vector.c)
set_target_properties(brigade_libgc PROPERTIES OUTPUT_NAME gc SOVERSION 1 C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${brigade_library_folder}/brigade INSTALL_RPATH $ORIGIN/..)
target_include_directories(brigade_libgc PRIVATE ${PROJECT_SOURCE_DIR})
# Clients throw C++ exceptions from their callbacks.
target_compile_options(brigade_libgc PRIVATE -fexceptions -fno-semantic-interposition)
target_link_libraries(brigade_libgc PRIVATE brigade_static)
# Signal handlers and thread-exit destructors point into it, so it is never unloaded.
target_link_options(brigade_libgc PRIVATE
  LINKER:--exclude-libs,ALL,-Bsymbolic-functions,--as-needed,-z,now,-z,nodelete)
install(TARGETS brigade_libgc DESTINATION ${CMAKE_INSTALL_LIBDIR}/brigade)
