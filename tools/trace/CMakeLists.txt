pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET GLOBAL lttng-ctl)

target_sources(brigade_command PRIVATE
  command.c ctf.c daemon.c launch.c recording.c session.c transcript.c usdt.c)
target_link_libraries(brigade_command PRIVATE PkgConfig::LTTNG_CTL)
