add_library(brigade_shadow STATIC anchors.c audit.c events.c lifetimes.c objects.c operations.c
  shadow.c slots.c)
target_include_directories(brigade_shadow PUBLIC ${PROJECT_SOURCE_DIR})
string(COMPARE NOTEQUAL "${BRIGADE_SANITIZE}" "" sanitized)
target_compile_definitions(brigade_shadow PRIVATE SHADOW_SANITIZED=${sanitized})
target_link_libraries(brigade_shadow PUBLIC brigade_static Threads::Threads)
