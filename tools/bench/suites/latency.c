/* The workloads of tools/bench/latency.c, with and without concurrent marking, and on Boehm. */
#include "tools/bench/driver/runner.h"
#include "tools/installation.h"

/* clang-format off */
#define CASE(name, ...)                           \
  {name, "stall_p99_ms", BENCH_AT_MOST, 2},       \
  {name, "stall_max_ms", __VA_ARGS__},            \
  {name, "worst_10ms"},                           \
  {name, "wall_ms", BENCH_TIMES_BETTER, 0.8}
/* clang-format on */

static const struct bench_row rows[] = {
    CASE("trees", BENCH_NO_GOAL),
    CASE("splay", BENCH_NO_GOAL),
    CASE("cache", BENCH_NO_GOAL),
    CASE("gibibyte", BENCH_TIMES_BETTER, 20),
    {0},
};

extern const struct page_file latency_plots[];

enum bench_status latency_suite(const struct bench_settings *settings) {
  g_autofree char *boehm = installed_part("latency-boehm");
  g_autofree char *brigade = installed_part("latency-brigade");
  const char *stopping[] = {brigade, "-o", "plan=mark-sweep", NULL};
  const char *concurrent[] = {brigade, "-o", "plan=concurrent-mark-sweep", NULL};
  return bench_compare(settings, &(struct bench_comparison){
                                     .bystander = {"Boehm", (const char *[]){boehm, NULL}},
                                     .baseline = {"mark-sweep", stopping},
                                     .subject = {"concurrent", concurrent},
                                     .rows = rows,
                                     .plots = latency_plots,
                                 });
}
