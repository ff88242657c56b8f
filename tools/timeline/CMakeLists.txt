pkg_check_modules(BABELTRACE REQUIRED IMPORTED_TARGET GLOBAL babeltrace2)

add_library(brigade_timeline STATIC
  builder.c decoder.c diagnosis.c html.c lanes.c model.c packet_graph.c perfetto.c recording.c
  summary.c terminal.c)
target_link_libraries(brigade_timeline PUBLIC brigade_page PRIVATE PkgConfig::BABELTRACE)
brigade_embed(brigade_timeline timeline_scripts
  page/main.js page/data.js page/lanes.js page/overview.js page/pause.js)

target_sources(brigade_command PRIVATE command.c)
target_link_libraries(brigade_command PRIVATE brigade_timeline)
