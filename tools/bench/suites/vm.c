/* The example VM: its programs, and its slot maps beside an eager layout. See tools/bench/vm/. */
#include "tools/bench/driver/runner.h"
#include "tools/installation.h"

#define PROGRAM(name) {name, "wall_ms"}, {name, "stopped_ms"}, {name, "peak_rss_mib"}

enum bench_status vm_suite(const struct bench_settings *settings) {
  static const struct bench_row rows[] = {
      PROGRAM("trees"),
      PROGRAM("words"),
      PROGRAM("sort"),
      PROGRAM("-m 2 sort"),
      PROGRAM("tasks"),
      PROGRAM("-m 2 tasks"),
      PROGRAM("-m 2 tasks:10000"),
      {0},
  };
  g_autofree char *vm = installed_part("bench-vm");
  g_autofree char *programs = installed_part("programs");
  return bench_compare(settings, &(struct bench_comparison){
                                     .subject = {"Brigade", (const char *[]){vm, programs, NULL}},
                                     .rows = rows,
                                 });
}

#define PROPERTIES(name) {name, "bytes_per_object"}, {name, "read_ns"}, {name, "build_ns"}

enum bench_status slots_suite(const struct bench_settings *settings) {
  static const struct bench_row rows[] = {
      PROPERTIES("0"),
      PROPERTIES("1"),
      PROPERTIES("4"),
      PROPERTIES("32"),
      PROPERTIES("2000"),
      {"mix", "bytes_per_object", BENCH_TIMES_BETTER, 2},
      {"mix", "read_ns", BENCH_TIMES_BETTER, 1},
      {"mix", "build_ns", BENCH_TIMES_BETTER, 1},
      {0},
  };
  g_autofree char *maps = installed_part("bench-slot-maps");
  return bench_compare(settings, &(struct bench_comparison){
                                     .baseline = {"eager", (const char *[]){maps, "eager", NULL}},
                                     .subject = {"lazy", (const char *[]){maps, "lazy", NULL}},
                                     .rows = rows,
                                 });
}
