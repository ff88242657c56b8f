/* The features of tools/bench/features/, on Boehm and on Brigade. A feature is linear if an item
 * costs about as much at both sizes. */
#include "tools/bench/driver/runner.h"
#include "tools/installation.h"

/* clang-format off */
#define SIZES(name, size, ...)                       \
  {name "@" #size, "ns_per_item", __VA_ARGS__},      \
  {name "@" #size "0", "ns_per_item", __VA_ARGS__}
#define CREATE(name)                                 \
  {name, "create_us", BENCH_AT_MOST, 200},           \
  {name, "first_object_us"},                         \
  {name, "resident_kib", BENCH_AT_MOST, 1024}
/* clang-format on */

static const struct bench_row rows[] = {
    SIZES("weak", 100000, BENCH_TIMES_BETTER, 2),
    SIZES("ephemerons", 100000, BENCH_NO_GOAL),
    SIZES("finalizers", 100000, BENCH_TIMES_BETTER, 2),
    SIZES("stack", 4000, BENCH_TIMES_BETTER, 2),
    SIZES("coroutines", 100, BENCH_TIMES_BETTER, 2),
    SIZES("handles", 100000, BENCH_TIMES_BETTER, 2),
    SIZES("range", 100000, BENCH_TIMES_BETTER, 2),
    SIZES("pins", 100000, BENCH_NO_GOAL),
    SIZES("hashes", 100000, BENCH_NO_GOAL),
    SIZES("copy", 10000, BENCH_NO_GOAL),
    SIZES("walk", 100000, BENCH_TIMES_BETTER, 2),
    SIZES("fork", 100000, BENCH_TIMES_BETTER, 2),
    CREATE("create@1000"),
    CREATE("create@10000"),
    {0},
};

enum bench_status features_suite(const struct bench_settings *settings) {
  g_autofree char *boehm = installed_part("features-boehm");
  g_autofree char *brigade = installed_part("features-brigade");
  return bench_compare(settings, &(struct bench_comparison){
                                     .baseline = {"Boehm", (const char *[]){boehm, NULL}},
                                     .subject = {"Brigade", (const char *[]){brigade, NULL}},
                                     .rows = rows,
                                 });
}
