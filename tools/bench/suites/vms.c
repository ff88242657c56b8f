/* The cases of tools/bench/vms/measure.c, on the system's libgc and on Brigade's. */
#include "tools/bench/driver/runner.h"
#include "tools/installation.h"

/* clang-format off */
#define PROGRAM(name)                               \
  {name, "wall_ms", BENCH_TIMES_BETTER, 1},         \
  {name, "stopped_ms", BENCH_TIMES_BETTER, 2},      \
  {name, "pause_max_ms"},                           \
  {name, "peak_rss_mib", BENCH_TIMES_BETTER, 0.91}

static const struct bench_row rows[] = {
    PROGRAM("guile-trees"), PROGRAM("guile-tables"), PROGRAM("guile-compiler"),
    PROGRAM("ecl-trees"), PROGRAM("ecl-tables"),
    PROGRAM("neko-trees"), PROGRAM("neko-tables"),
    PROGRAM("nix-trees"), PROGRAM("nix-tables"),
    PROGRAM("crystal-trees"), PROGRAM("crystal-tables"), PROGRAM("crystal-compiler"),
    {"guile-start", "start_ms", BENCH_TIMES_BETTER, 1},
    {0},
};
/* clang-format on */

enum bench_status vms_suite(const struct bench_settings *settings) {
  g_autofree char *measure = installed_part("bench-vms");
  g_autofree char *meter = installed_part("libbench-meter.so");
  g_autofree char *programs = installed_part("vms");
  g_autofree char *libraries = installed_libgc_folder();
  if (!libraries) return BENCH_FAILED;
  return bench_compare(
      settings,
      &(struct bench_comparison){
          .baseline = {"Boehm", (const char *[]){measure, meter, programs, "", NULL}},
          .subject = {"Brigade", (const char *[]){measure, meter, programs, libraries, NULL}},
          .rows = rows,
          .mean = {"mean", "wall_ms", BENCH_TIMES_BETTER, 1.4},
      });
}
