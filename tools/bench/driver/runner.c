#include "tools/bench/driver/runner.h"

#include <stdio.h>
#include <string.h>

#include "tools/bench/driver/report.h"

/* ---- Choosing rows ---- */

static bool starts_case(const struct bench_row *rows, const struct bench_row *row) {
  return row == rows || strcmp(row->case_name, row[-1].case_name) != 0;
}

static void list_cases(const struct bench_row *rows, FILE *out, const char *indent) {
  for (const struct bench_row *row = rows; row->case_name; row++)
    if (starts_case(rows, row)) fprintf(out, "%s%s\n", indent, row->case_name);
}

/* Appends the rows of the case `model`, as those of `case_name`. Returns whether there are any. */
static bool copy_rows(GArray *chosen, const struct bench_row *rows, const char *model,
                      const char *case_name) {
  size_t before = chosen->len;
  for (const struct bench_row *row = rows; row->case_name; row++) {
    if (strcmp(row->case_name, model) != 0) continue;
    struct bench_row copy = {case_name, row->figure};
    g_array_append_vals(chosen, strcmp(model, case_name) == 0 ? row : &copy, 1);
  }
  return chosen->len > before;
}

static bool choose_rows(GArray *chosen, const struct bench_settings *settings,
                        const struct bench_row *rows) {
  if (settings->cases->len == 0)
    for (const struct bench_row *row = rows; row->case_name; row++)
      g_array_append_vals(chosen, row, 1);
  for (size_t i = 0; i < settings->cases->len; i++) {
    const char *name = settings->cases->pdata[i];
    const char *space = strrchr(name, ' ');
    if (copy_rows(chosen, rows, name, name) || (space && copy_rows(chosen, rows, space + 1, name)))
      continue;
    fprintf(stderr, "brigade bench: unknown case '%s'; the %s suite has:\n", name, settings->suite);
    list_cases(rows, stderr, "  ");
    return false;
  }
  return true;
}

/* ---- Running them ---- */

/* Interleaved, so that a change in the machine's load falls on both alike. */
static enum bench_status run_rounds(const struct bench_report *report, const char *case_name,
                                    struct bench_series series[BENCH_CONTENDERS],
                                    size_t percent_done) {
  const struct bench_settings *settings = report->settings;
  for (unsigned round = 1; round <= settings->rounds; round++) {
    for (struct bench_series *one = series; one < series + BENCH_CONTENDERS; one++) {
      const char *name = one->contender->name;
      if (!name || one->failure) continue;
      g_autofree char *activity = g_strdup_printf("[%2zu%%] %s: %s, round %u of %u", percent_done,
                                                  case_name, name, round, settings->rounds);
      bench_report_progress(report, activity);
      enum bench_status status = bench_series_run(one, settings, case_name);
      bench_report_progress(report, NULL);
      if (status == BENCH_OK) continue;
      g_printerr("brigade bench: %s fails on '%s': %s\n", name, case_name, one->failure);
      if (status == BENCH_BAD_USAGE) return status;
    }
  }
  return series[BENCH_SUBJECT].failure ? BENCH_FAILED : BENCH_OK;
}

static bool checksums_agree(const struct bench_series series[BENCH_CONTENDERS]) {
  const json_t *expected = NULL;
  for (const struct bench_series *one = series; one < series + BENCH_CONTENDERS; one++) {
    for (size_t i = 0; i < json_array_size(one->runs); i++) {
      const json_t *checksum = json_object_get(json_array_get(one->runs, i), "checksum");
      if (!expected) expected = checksum;
      if (expected && !json_equal(checksum, expected)) return false;
    }
  }
  return true;
}

static enum bench_status run_case(struct bench_report *report, const struct bench_row *rows,
                                  size_t count, size_t percent_done) {
  struct bench_series series[BENCH_CONTENDERS] = {
      bench_series_begin(&report->comparison->bystander),
      bench_series_begin(&report->comparison->baseline),
      bench_series_begin(&report->comparison->subject)};
  enum bench_status status = run_rounds(report, rows->case_name, series, percent_done);
  if (status == BENCH_OK && !checksums_agree(series)) {
    /* The time taken to reach a wrong answer is not reported. */
    series[BENCH_SUBJECT].failure = g_strdup("checksums differ");
    g_printerr("brigade bench: checksums differ on '%s'\n", rows->case_name);
    status = BENCH_FAILED;
  }
  if (status != BENCH_BAD_USAGE) bench_report_add(report, rows, count, series);
  for (size_t i = 0; i < BENCH_CONTENDERS; i++) bench_series_end(&series[i]);
  return status;
}

enum bench_status bench_compare(const struct bench_settings *settings,
                                const struct bench_comparison *comparison) {
  if (settings->list) {
    list_cases(comparison->rows, stdout, "");
    return BENCH_OK;
  }
  if (settings->html && !comparison->plots) {
    g_printerr("brigade bench: --html: the %s suite has no plots\n", settings->suite);
    return BENCH_BAD_USAGE;
  }
  g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(struct bench_row));
  if (!choose_rows(chosen, settings, comparison->rows)) return BENCH_BAD_USAGE;

  const struct bench_row *rows = &g_array_index(chosen, struct bench_row, 0);
  struct bench_report report = bench_report_begin(settings, comparison, chosen);
  enum bench_status worst = BENCH_OK;
  for (size_t first = 0, end = 1; first < chosen->len && worst != BENCH_BAD_USAGE; first = end++) {
    while (end < chosen->len && !starts_case(rows, &rows[end])) end++;
    enum bench_status status =
        run_case(&report, &rows[first], end - first, 100 * first / chosen->len);
    worst = MAX(worst, status);
  }
  enum bench_status written = bench_report_end(&report) ? BENCH_OK : BENCH_FAILED;
  return MAX(worst, written);
}
