add_library(brigade_common STATIC arguments.c events.c files.c messages.c text.c)
target_include_directories(brigade_common PUBLIC ${PROJECT_SOURCE_DIR} ${brigade_public_includes})
target_link_libraries(brigade_common PUBLIC PkgConfig::TOOL_LIBRARIES)
