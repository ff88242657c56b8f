/* A comparison's results and progress: a table that grows row by row, or one JSON document. */
#pragma once

#include "tools/bench/driver/series.h"

struct bench_report {
  const struct bench_settings *settings;
  const struct bench_comparison *comparison;
  json_t *cases;
  int case_width, figure_width;
  unsigned targets, targets_met;
  double logarithms; /* the sum, over the ratios that the comparison's mean is of */
  unsigned ratios;
};

/* `rows` holds each struct bench_row that will be added, so that the columns fit. */
struct bench_report bench_report_begin(const struct bench_settings *settings,
                                       const struct bench_comparison *comparison,
                                       const GArray *rows);

/* Adds one case, whose rows these are. */
void bench_report_add(struct bench_report *report, const struct bench_row *rows, size_t count,
                      const struct bench_series series[BENCH_CONTENDERS]);

/* False if the page that was asked for cannot be written. */
bool bench_report_end(struct bench_report *report);

/* Shows on standard error what is running. */
void bench_report_progress(const struct bench_report *report, const char *activity);
