/* The cases of tools/bench/profile.c. */
#include "tools/bench/driver/runner.h"
#include "tools/installation.h"

static const struct bench_row rows[] = {
    {"trees", "overhead_percent", BENCH_AT_MOST, 3},
    {"splay", "overhead_percent", BENCH_AT_MOST, 3},
    {"cache", "overhead_percent", BENCH_AT_MOST, 3},
    {"unprofiled", "ns_per_allocation"},
    {"unprofiled", "speed_up"},
    {"sampled", "ns_per_allocation"},
    {"sampled", "speed_up", BENCH_AT_LEAST, 1.8},
    {"sampled-native", "ns_per_allocation"},
    {"sampled-native", "speed_up", BENCH_AT_LEAST, 1.8},
    {"exact", "ns_per_allocation"},
    {"exact", "speed_up", BENCH_AT_LEAST, 1.8},
    {"exact-native", "ns_per_allocation"},
    {"exact-native", "speed_up", BENCH_AT_LEAST, 1.8},
    {0},
};

enum bench_status profile_suite(const struct bench_settings *settings) {
  g_autofree char *program = installed_part("bench-profile");
  return bench_compare(settings, &(struct bench_comparison){
                                     .subject = {"Brigade", (const char *[]){program, NULL}},
                                     .rows = rows,
                                 });
}
