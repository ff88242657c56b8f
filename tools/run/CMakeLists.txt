target_sources(brigade_command PRIVATE command.c)
add_dependencies(brigade_command brigade_libgc)
