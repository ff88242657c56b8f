/* Runs programs in turn on the same cases, and reports the medians of their figures.
 *
 * A program takes a case's words as its last arguments, and prints one JSON object of figures. If
 * that has a "checksum", all runs of the case must agree on it. It exits with 2 for a case that it
 * does not understand, and with any other status but 0 when it fails. */
#pragma once

#include "tools/bench/driver/suite.h"
#include "tools/page/page.h"

struct bench_contender {
  const char *name;
  const char *const *command; /* ends with NULL */
  const char *libraries;      /* optional: its LD_LIBRARY_PATH */
};

enum bench_goal {
  BENCH_NO_GOAL,
  BENCH_TIMES_BETTER, /* the baseline's figure over the subject's is at least the target */
  BENCH_AT_MOST,
  BENCH_AT_LEAST,
  BENCH_FINISHES,
};

/* One row of the report. The rows of a case are adjacent. A case that has none is reported by the
 * figures of another with the same workload, without their goals. */
struct bench_row {
  const char *case_name, *figure;
  enum bench_goal goal;
  double target;
};

struct bench_comparison {
  struct bench_contender baseline; /* optional; it may fail without failing the run */
  struct bench_contender subject;
  const struct bench_row *rows;     /* ends with a row of zeroes */
  struct bench_contender bystander; /* optional; as the baseline, but only shown */
  const struct page_file *plots;    /* optional; its data is the JSON report */
  struct bench_row mean; /* optional: a goal for the geometric mean of a figure's ratios */
};

/* A missed target is reported, but is not a failure. */
enum bench_status bench_compare(const struct bench_settings *settings,
                                const struct bench_comparison *comparison);
