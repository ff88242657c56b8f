add_executable(tracing_subject subject/collections.c subject/main.c subject/rounds.c)
target_include_directories(tracing_subject PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tracing_subject PRIVATE brigade_static Threads::Threads)

brigade_add_script(events)
brigade_add_script(lookup)
# ThreadSanitizer cannot follow the threads and the fork that lttng-ust starts inside dlopen.
if(NOT BRIGADE_SANITIZE MATCHES thread)
  brigade_add_script(provider SANITIZED)
endif()
