/* The workloads of tools/bench/main.c, on Boehm and on Brigade. */
#include "tools/bench/suites/yardstick.h"

#include "tools/installation.h"

static const struct bench_row rows[] = {
    {"trees", "wall_ms", BENCH_TIMES_BETTER, 3.8},
    {"trees", "stopped_ms", BENCH_TIMES_BETTER, 6},
    {"trees", "peak_rss_mib", BENCH_TIMES_BETTER, 1},
    {"-m 2 trees", "wall_ms", BENCH_TIMES_BETTER, 4},
    {"splay", "wall_ms", BENCH_TIMES_BETTER, 1.8},
    {"splay", "stopped_ms", BENCH_TIMES_BETTER, 2.2},
    {"cache", "wall_ms", BENCH_TIMES_BETTER, 2},
    {"cache", "stopped_ms", BENCH_TIMES_BETTER, 3},
    {"-x 1.5 trees", "wall_ms", BENCH_TIMES_BETTER, 4.8},
    {"-x 1.5 splay", "wall_ms", BENCH_TIMES_BETTER, 2},
    {"-x 1.5 cache", "wall_ms", BENCH_FINISHES},
    {"mark-tree", "pause_p50_us", BENCH_TIMES_BETTER, 2.5},
    {"mark-array", "pause_p50_us", BENCH_TIMES_BETTER, 2},
    {"mark-graph", "pause_p50_us", BENCH_TIMES_BETTER, 14},
    {"mark-list", "pause_p50_us", BENCH_TIMES_BETTER, 2.2},
    {"pause-tiny", "pause_p50_us", BENCH_TIMES_BETTER, 25},
    {"pause-tiny", "pause_p99_us", BENCH_TIMES_BETTER, 20},
    {"pause-small", "pause_p50_us", BENCH_TIMES_BETTER, 2.5},
    {"pause-small", "pause_p99_us", BENCH_TIMES_BETTER, 2},
    {"-w 8 pause-tiny", "pause_p50_us", BENCH_TIMES_BETTER, 50},
    {"-w 8 pause-tiny", "pause_p99_us", BENCH_TIMES_BETTER, 40},
    {"-b 2 pause-tiny", "pause_mean_us", BENCH_TIMES_BETTER, 15},
    {"-b 2 pause-tiny", "pause_p99_us", BENCH_TIMES_BETTER, 100},
    {"-b 2 pause-small", "pause_mean_us", BENCH_TIMES_BETTER, 2.5},
    {"-b 2 pause-small", "pause_p99_us", BENCH_TIMES_BETTER, 1.1},
    {"-b 2 -w 8 pause-small", "pause_mean_us", BENCH_TIMES_BETTER, 4},
    {"-b 2 -w 8 pause-small", "pause_p99_us", BENCH_TIMES_BETTER, 1.5},
    {0},
};

/* clang-format off */
#define POINT(name) {name, "wall_ms"}, {name, "stopped_ms"}, {name, "peak_rss_mib"}
#define CURVE(name) POINT("-x 1.5 " name), POINT("-x 2 " name), POINT("-x 3 " name), POINT("-x 5 " name)
static const struct bench_row curves[] = {CURVE("trees"), CURVE("splay"), CURVE("cache"), {0}};
/* clang-format on */

extern const struct page_file tradeoff_plots[];

enum bench_status yardstick_beside_boehm(const struct bench_settings *settings,
                                         const struct bench_row *cases, const char *program,
                                         const char *libraries, const struct page_file *plots) {
  g_autofree char *boehm = installed_part("yardstick-boehm");
  g_autofree char *brigade = installed_part(program);
  return bench_compare(settings,
                       &(struct bench_comparison){
                           .baseline = {"Boehm", (const char *[]){boehm, NULL}},
                           .subject = {"Brigade", (const char *[]){brigade, NULL}, libraries},
                           .rows = cases,
                           .plots = plots,
                       });
}

enum bench_status yardstick_suite(const struct bench_settings *settings) {
  return yardstick_beside_boehm(settings, rows, "yardstick-brigade", NULL, NULL);
}

enum bench_status curves_suite(const struct bench_settings *settings) {
  return yardstick_beside_boehm(settings, curves, "yardstick-brigade", NULL, tradeoff_plots);
}
