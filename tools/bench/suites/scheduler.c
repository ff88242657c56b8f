/* The cases of tools/bench/packets.c. */
#include "tools/bench/driver/runner.h"
#include "tools/installation.h"

static const struct bench_row rows[] = {
    {"spawned", "ns_per_packet", BENCH_AT_MOST, 15},
    {"burst", "ns_per_packet"},
    {"two-workers", "speed_up", BENCH_AT_LEAST, 1.8},
    {"ten-buckets", "ns_per_round", BENCH_AT_MOST, 1000},
    {0},
};

enum bench_status scheduler_suite(const struct bench_settings *settings) {
  g_autofree char *packets = installed_part("bench-packets");
  return bench_compare(settings, &(struct bench_comparison){
                                     .subject = {"Brigade", (const char *[]){packets, NULL}},
                                     .rows = rows,
                                 });
}
