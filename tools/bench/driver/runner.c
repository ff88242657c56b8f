#include "tools/bench/driver/runner.h"

#include <stdio.h>
#include <string.h>

#include "tools/bench/driver/report.h"
#include "tools/common/messages.h"

/* ---- Choosing rows ---- */

static bool starts_case(const struct bench_row *rows, const struct bench_row *row) {
  return row == rows || strcmp(row->case_name, row[-1].case_name) != 0;
}

static void list_cases(const struct bench_row *rows, FILE *out, const char *indent) {
  for (const struct bench_row *row = rows; row->case_name; row++)
    if (starts_case(rows, row)) fprintf(out, "%s%s\n", indent, row->case_name);
}

/* A case's last word, without the number of a "weak@1000" or a "tasks:1000". Free it. */
static char *workload_of(const char *case_name) {
  const char *space = strrchr(case_name, ' '), *word = space ? space + 1 : case_name;
  return g_strndup(word, strcspn(word, "@:") + 1);
}

/* The listed case of that name, or else the first with the same workload; or NULL. */
static const char *find_model(const struct bench_row *rows, const char *case_name) {
  for (const struct bench_row *row = rows; row->case_name; row++)
    if (g_str_equal(row->case_name, case_name)) return row->case_name;
  g_autofree char *wanted = workload_of(case_name);
  for (const struct bench_row *row = rows; row->case_name; row++) {
    g_autofree char *workload = workload_of(row->case_name);
    if (g_str_equal(workload, wanted)) return row->case_name;
  }
  return NULL;
}

static void copy_rows(GArray *chosen, const struct bench_row *rows, const char *model,
                      const char *case_name) {
  for (const struct bench_row *row = rows; row->case_name; row++) {
    if (!g_str_equal(row->case_name, model)) continue;
    struct bench_row without_goal = {case_name, row->figure};
    g_array_append_vals(chosen, g_str_equal(model, case_name) ? row : &without_goal, 1);
  }
}

static bool choose_rows(GArray *chosen, const struct bench_settings *settings,
                        const struct bench_row *rows) {
  if (settings->cases->len == 0)
    for (const struct bench_row *row = rows; row->case_name; row++)
      g_array_append_vals(chosen, row, 1);
  for (size_t i = 0; i < settings->cases->len; i++) {
    const char *name = settings->cases->pdata[i], *model = find_model(rows, name);
    if (!model) {
      complain("unknown case '%s'; --help lists the suites, and the %s suite has:", name,
               settings->suite);
      list_cases(rows, stderr, "  ");
      return false;
    }
    copy_rows(chosen, rows, model, name);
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
      clear_progress();
      if (status == BENCH_OK) continue;
      complain("%s fails on '%s': %s", name, case_name, one->failure);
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
    complain("checksums differ on '%s'", rows->case_name);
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
    complain("--html: the %s suite has no plots", settings->suite);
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
