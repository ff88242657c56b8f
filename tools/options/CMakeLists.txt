target_sources(brigade_command PRIVATE command.c)
