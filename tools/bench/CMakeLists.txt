pkg_check_modules(BOEHM REQUIRED IMPORTED_TARGET GLOBAL bdw-gc)

target_sources(brigade_command PRIVATE
  driver/command.c driver/report.c driver/runner.c driver/series.c
  suites/scheduler.c
  suites/wide.c
  suites/yardstick.c)

# brigade_add_yardstick(TARGET ADAPTER LIBRARY...) builds main.c on one collector.
function(brigade_add_yardstick target adapter)
  add_executable(${target} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/main.c)
  target_compile_definitions(${target} PRIVATE COLLECTOR="${adapter}" MORE_WORKLOADS="wide.h")
  target_link_libraries(${target} PRIVATE ${ARGN} Threads::Threads)
  brigade_add_part(${target})
endfunction()

# Both collectors are linked as their users link them: as shared libraries.
brigade_add_yardstick(yardstick-boehm boehm.h PkgConfig::BOEHM)
brigade_add_yardstick(yardstick-brigade brigade.h brigade)
brigade_add_yardstick(yardstick-pointer brigade.h brigade)
target_compile_definitions(yardstick-pointer PRIVATE BRIGADE_INLINE_SCAN=0)

add_executable(bench-packets packets.c)
target_link_libraries(bench-packets PRIVATE brigade)
brigade_add_part(bench-packets)
