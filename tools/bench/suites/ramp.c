/* The workloads of tools/bench/ramp.c, without and with the hint. */
#include "tools/bench/driver/runner.h"
#include "tools/installation.h"

/* clang-format off */
#define LOAD(name)                                         \
  {name, "load_ms", BENCH_TIMES_BETTER, 1.55},             \
  {name, "load_rss_mib", BENCH_TIMES_BETTER, 0.98},        \
  {name, "load_collections", BENCH_AT_MOST, 0}
#define POINT(name) {name, "wall_ms"}, {name, "peak_rss_mib"}
#define CURVE(name)                                        \
  POINT(name "@60"), POINT(name "@80"), POINT(name "@120"), POINT(name "@160"), POINT(name "@240")

static const struct bench_row rows[] = {
    LOAD("loader"), CURVE("loader"),
    LOAD("loader-10x"), CURVE("loader-10x"),
    {"even", "wall_ms", BENCH_TIMES_BETTER, 1}, {"even", "peak_rss_mib"},
    {"uneven", "wall_ms", BENCH_TIMES_BETTER, 1}, {"uneven", "peak_rss_mib"},
    {"misuse", "wall_ms", BENCH_FINISHES}, {"misuse", "peak_rss_mib"},
    {"misuse-soft", "wall_ms", BENCH_FINISHES}, {"misuse-soft", "peak_rss_mib"},
    {0},
};
/* clang-format on */

extern const struct page_file tradeoff_plots[];

enum bench_status ramp_suite(const struct bench_settings *settings) {
  g_autofree char *program = installed_part("bench-ramp");
  return bench_compare(settings,
                       &(struct bench_comparison){
                           .baseline = {"plain", (const char *[]){program, "plain", NULL}},
                           .subject = {"hinted", (const char *[]){program, "hinted", NULL}},
                           .rows = rows,
                           .plots = tradeoff_plots,
                       });
}
