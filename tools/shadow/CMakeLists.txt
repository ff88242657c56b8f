add_library(brigade_shadow STATIC audit.c objects.c operations.c shadow.c)
target_include_directories(brigade_shadow PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(brigade_shadow PUBLIC brigade_static Threads::Threads)
