/* The suites of `brigade bench`. Each is a file in tools/bench/suites/ that defines NAME_suite. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The first is the default. */
/* clang-format off */
#define BENCH_SUITES(SUITE) \
  SUITE(yardstick, "allocation, tracing and pauses, beside Boehm") \
  SUITE(curves, "its time against the size of the heap") \
  SUITE(wide, "workloads unlike the yardstick's, beside Boehm") \
  SUITE(pointer, "the same, with the scan called through a pointer") \
  SUITE(libgc, "the same, with Boehm's program on Brigade's libgc") \
  SUITE(scheduler, "the cost of packets and buckets, without a heap") \
  SUITE(ramp, "time and peak memory with and without ramp-ups") \
  SUITE(profile, "the profiler's overhead, and its scaling to two threads") \
  SUITE(latency, "stalls with concurrent marking, beside mark-sweep and Boehm") \
  SUITE(features, "weak references, roots, fork and more at two sizes, beside Boehm") \
  SUITE(vm, "programs on the example VM") \
  SUITE(slots, "its slot maps, beside an eager container, lock and map") \
  SUITE(vms, "Guile, ECL, Neko, Nix and Crystal, on each libgc") \
  /* in the order of the help */
/* clang-format on */

/* What the user asked for. */
struct bench_settings {
  const char *suite;
  GPtrArray *cases; /* of strings; empty for all of the suite's */
  unsigned rounds, timeout_s;
  const char *options; /* BRIGADE_OPTIONS for the programs */
  const char *html;    /* where to write the plots; or NULL */
  bool json, list;
};

enum bench_status { BENCH_OK, BENCH_FAILED, BENCH_BAD_USAGE };

#define BENCH_DECLARE_SUITE(name, summary) \
  enum bench_status name##_suite(const struct bench_settings *settings);
BENCH_SUITES(BENCH_DECLARE_SUITE)
