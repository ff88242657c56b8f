/* The workloads of tools/bench/wide.h, with a fixed heap and with one that sizes itself. */
#include "tools/bench/suites/yardstick.h"
#include "tools/installation.h"

/* No slower than Boehm, and in at most a tenth more memory. */
/* clang-format off */
#define CASE(name)                                \
  {name, "wall_ms", BENCH_TIMES_BETTER, 1},       \
  {name, "stopped_ms", BENCH_TIMES_BETTER, 1},    \
  {name, "peak_rss_mib", BENCH_TIMES_BETTER, 1 / 1.1}
#define BOTH_HEAPS(name) CASE(name), CASE("-x 0 " name)
/* Boehm runs out of memory in the fixed heap. */
#define TIGHT(name) {name, "wall_ms", BENCH_FINISHES}, CASE("-x 0 " name)

static const struct bench_row rows[] = {
    BOTH_HEAPS("buffers"), BOTH_HEAPS("queue"), BOTH_HEAPS("rewire"), BOTH_HEAPS("tries"),
    BOTH_HEAPS("-m 16 tries"), BOTH_HEAPS("lru"), BOTH_HEAPS("terms"), TIGHT("sorts"),
    BOTH_HEAPS("vectors"), BOTH_HEAPS("classes"), BOTH_HEAPS("flurry"),
    TIGHT("phases"), BOTH_HEAPS("forest"), BOTH_HEAPS("big-forest"),
    {0},
};
/* clang-format on */

enum bench_status wide_suite(const struct bench_settings *settings) {
  return yardstick_beside_boehm(settings, rows, "yardstick-brigade", NULL, NULL);
}

enum bench_status pointer_suite(const struct bench_settings *settings) {
  return yardstick_beside_boehm(settings, rows, "yardstick-pointer", NULL, NULL);
}

enum bench_status libgc_suite(const struct bench_settings *settings) {
  g_autofree char *libraries = installed_libgc_folder();
  if (!libraries) return BENCH_FAILED;
  return yardstick_beside_boehm(settings, rows, "yardstick-boehm", libraries, NULL);
}
