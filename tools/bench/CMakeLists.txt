pkg_check_modules(BOEHM REQUIRED IMPORTED_TARGET GLOBAL bdw-gc)

target_sources(brigade_command PRIVATE
  driver/command.c driver/report.c driver/runner.c driver/series.c
  suites/features.c
  suites/latency.c
  suites/profile.c
  suites/ramp.c
  suites/scheduler.c
  suites/vms.c
  suites/wide.c
  suites/vm.c
  suites/yardstick.c)
target_link_libraries(brigade_command PRIVATE brigade_page m)
brigade_embed(brigade_command latency_plots plots/latency.js plots/report.js)
brigade_embed(brigade_command tradeoff_plots plots/tradeoff.js plots/report.js)

# brigade_add_bench(TARGET SOURCE ADAPTER LIBRARY...) builds a program on one collector.
function(brigade_add_bench target source adapter)
  add_executable(${target} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${source})
  target_compile_definitions(${target} PRIVATE COLLECTOR="${adapter}")
  target_link_libraries(${target} PRIVATE ${ARGN} Threads::Threads)
  brigade_add_part(${target})
endfunction()

# brigade_add_yardstick(TARGET ADAPTER LIBRARY...) does so for main.c.
function(brigade_add_yardstick target adapter)
  brigade_add_bench(${target} main.c ${adapter} ${ARGN})
  target_compile_definitions(${target} PRIVATE MORE_WORKLOADS="wide.h")
endfunction()

# Both collectors are linked as their users link them: as shared libraries.
brigade_add_yardstick(yardstick-boehm boehm.h PkgConfig::BOEHM)
brigade_add_yardstick(yardstick-brigade brigade.h brigade)
brigade_add_yardstick(yardstick-pointer brigade.h brigade)
target_compile_definitions(yardstick-pointer PRIVATE BRIGADE_INLINE_SCAN=0)
brigade_add_bench(latency-boehm latency.c boehm.h PkgConfig::BOEHM)
brigade_add_bench(latency-brigade latency.c brigade.h brigade)
brigade_add_bench(features-boehm features/main.c on_boehm.h PkgConfig::BOEHM)
brigade_add_bench(features-brigade features/main.c on_brigade.h brigade)
brigade_add_bench(bench-profile profile.c brigade.h brigade)
brigade_add_bench(bench-ramp ramp.c brigade.h brigade)

add_executable(bench-packets packets.c)
target_link_libraries(bench-packets PRIVATE brigade)
brigade_add_part(bench-packets)

add_subdirectory(vm)
add_subdirectory(vms)
