/* The runs of one program on one case. */
#pragma once

#include <jansson.h>

#include "tools/bench/driver/runner.h"

struct bench_series {
  const struct bench_contender *contender;
  json_t *runs;  /* what each printed */
  char *failure; /* NULL until a run fails */
};

/* The series of one case. */
enum { BENCH_BYSTANDER, BENCH_BASELINE, BENCH_SUBJECT, BENCH_CONTENDERS };

struct bench_series bench_series_begin(const struct bench_contender *contender);
void bench_series_end(struct bench_series *series);

/* Adds a run, or else sets `failure`. */
enum bench_status bench_series_run(struct bench_series *series,
                                   const struct bench_settings *settings, const char *case_name);

/* NAN if a run failed or lacks the figure, or if there are none. */
double bench_series_median(const struct bench_series *series, const char *figure);
