#include "tools/bench/driver/report.h"

#include <brigade/base.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/common/files.h"
#include "tools/common/messages.h"

/* A figure that could not be had is NAN. */
struct outcome {
  double bystander, baseline, subject, ratio;
  bool met;
};

static struct outcome judge(const struct bench_row *row, const struct bench_series *series) {
  const struct bench_series *subject = &series[BENCH_SUBJECT];
  struct outcome outcome = {.bystander = bench_series_median(&series[BENCH_BYSTANDER], row->figure),
                            .baseline = bench_series_median(&series[BENCH_BASELINE], row->figure),
                            .subject = bench_series_median(subject, row->figure)};
  outcome.ratio = outcome.baseline / outcome.subject;
  switch (row->goal) {
    case BENCH_NO_GOAL: break;
    case BENCH_TIMES_BETTER: outcome.met = outcome.ratio >= row->target; break;
    case BENCH_AT_MOST: outcome.met = outcome.subject <= row->target; break;
    case BENCH_AT_LEAST: outcome.met = outcome.subject >= row->target; break;
    case BENCH_FINISHES: outcome.met = !subject->failure; break;
  }
  return outcome;
}

/* ---- The table ---- */

struct cell {
  char text[32];
};

__attribute__((format(printf, 1, 2))) static struct cell cell(const char *format, ...) {
  struct cell made;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(made.text, sizeof made.text, format, arguments);
  va_end(arguments);
  return made;
}

static struct cell figure_cell(double value, const struct bench_series *series) {
  if (isnan(value)) return cell("%s", series->failure ? "fails" : "-");
  return cell("%.*f", value < 10 ? 2 : 1, value);
}

static struct cell target_cell(const struct bench_row *row) {
  switch (row->goal) {
    case BENCH_TIMES_BETTER: return cell("%gx", row->target);
    case BENCH_AT_MOST: return cell("<= %g", row->target);
    case BENCH_AT_LEAST: return cell(">= %g", row->target);
    case BENCH_FINISHES: return cell("finishes");
    case BENCH_NO_GOAL: break;
  }
  return cell("-");
}

struct line {
  const char *case_name, *figure, *bystander, *baseline, *subject, *ratio, *target, *verdict;
};

static void print_column(const struct bench_contender *contender, const char *text) {
  if (contender->name) printf("  %*s", (int)MAX(9, strlen(contender->name)), text);
}

static void print_line(const struct bench_report *report, struct line line) {
  bool compared = report->comparison->baseline.name;
  printf("%-*s  %-*s", report->case_width, line.case_name, report->figure_width, line.figure);
  print_column(&report->comparison->bystander, line.bystander);
  print_column(&report->comparison->baseline, line.baseline);
  print_column(&report->comparison->subject, line.subject);
  if (compared) printf("  %8s", line.ratio);
  printf("  %8s%s%s\n", line.target, *line.verdict ? "  " : "", line.verdict);
  fflush(stdout);
}

static void print_row(const struct bench_report *report, const struct bench_row *row,
                      struct outcome outcome, const struct bench_series *series) {
  struct cell ratio = isfinite(outcome.ratio) ? cell("%.2fx", outcome.ratio) : cell("-");
  struct cell theirs = figure_cell(outcome.baseline, &series[BENCH_BASELINE]);
  struct cell others = figure_cell(outcome.bystander, &series[BENCH_BYSTANDER]);
  struct cell ours = figure_cell(outcome.subject, &series[BENCH_SUBJECT]);
  struct cell target = target_cell(row);
  const char *verdict = outcome.met ? "met" : "missed";
  print_line(report,
             (struct line){row->case_name, row->figure, others.text, theirs.text, ours.text,
                           ratio.text, target.text, row->goal == BENCH_NO_GOAL ? "" : verdict});
}

/* ---- JSON ---- */

static json_t *number_or_null(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}

static json_t *row_json(const struct bench_row *row, struct outcome outcome) {
  static const char *const goals[] = {[BENCH_TIMES_BETTER] = "times_better",
                                      [BENCH_AT_MOST] = "at_most",
                                      [BENCH_AT_LEAST] = "at_least",
                                      [BENCH_FINISHES] = "finishes"};
  bool has_goal = row->goal != BENCH_NO_GOAL;
  return json_pack("{ss so so so so ss? so so}", "figure", row->figure, "bystander",
                   number_or_null(outcome.bystander), "baseline", number_or_null(outcome.baseline),
                   "subject", number_or_null(outcome.subject), "ratio",
                   number_or_null(outcome.ratio), "goal", goals[row->goal], "target",
                   number_or_null(has_goal && row->goal != BENCH_FINISHES ? row->target : NAN),
                   "met", has_goal ? json_boolean(outcome.met) : json_null());
}

static json_t *series_json(const struct bench_series *series) {
  if (!series->contender->name) return json_null();
  return json_pack("{sO so}", "runs", series->runs, "failure", json_text(series->failure));
}

static json_t *report_json(const struct bench_report *report) {
  const struct bench_settings *settings = report->settings;
  return json_pack(
      "{ss ss si si so ss? ss? ss si si sO}", "suite", settings->suite, "version", BRG_VERSION,
      "cpus", g_get_num_processors(), "rounds", settings->rounds, "options",
      json_text(settings->options), "bystander", report->comparison->bystander.name, "baseline",
      report->comparison->baseline.name, "subject", report->comparison->subject.name, "targets",
      report->targets, "targets_met", report->targets_met, "cases", report->cases);
}

/* ---- Either ---- */

struct bench_report bench_report_begin(const struct bench_settings *settings,
                                       const struct bench_comparison *comparison,
                                       const GArray *rows) {
  struct line heading = {"case",
                         "figure",
                         comparison->bystander.name,
                         comparison->baseline.name,
                         comparison->subject.name,
                         "better",
                         "target",
                         ""};
  struct bench_report report = {settings, comparison, json_array(), (int)strlen(heading.case_name),
                                (int)strlen(heading.figure)};
  for (size_t i = 0; i < rows->len; i++) {
    const struct bench_row *row = &g_array_index(rows, struct bench_row, i);
    report.case_width = MAX(report.case_width, (int)strlen(row->case_name));
    report.figure_width = MAX(report.figure_width, (int)strlen(row->figure));
  }
  if (!settings->json) print_line(&report, heading);
  return report;
}

void bench_report_add(struct bench_report *report, const struct bench_row *rows, size_t count,
                      const struct bench_series series[BENCH_CONTENDERS]) {
  json_t *figures = json_array();
  for (const struct bench_row *row = rows; row < rows + count; row++) {
    struct outcome outcome = judge(row, series);
    report->targets += row->goal != BENCH_NO_GOAL;
    report->targets_met += outcome.met;
    if (g_strcmp0(row->figure, report->comparison->mean.figure) == 0) {
      report->logarithms += log(outcome.ratio);
      report->ratios++;
    }
    json_array_append_new(figures, row_json(row, outcome));
    if (!report->settings->json) print_row(report, row, outcome, series);
  }
  json_array_append_new(report->cases,
                        json_pack("{so so so so so}", "case", json_text(rows->case_name), "figures",
                                  figures, "bystander", series_json(&series[BENCH_BYSTANDER]),
                                  "baseline", series_json(&series[BENCH_BASELINE]), "subject",
                                  series_json(&series[BENCH_SUBJECT])));
}

static bool write_plots(const struct bench_report *report, const json_t *document) {
  g_autoptr(GError) error = NULL;
  g_autofree char *title = g_strdup_printf("brigade bench %s", report->settings->suite);
  return page_write(report->settings->html, title, report->comparison->plots, document, &error) ||
         complain("%s", error->message);
}

static void add_mean(struct bench_report *report) {
  const struct bench_row *row = &report->comparison->mean;
  const struct bench_series none[BENCH_CONTENDERS] = {0};
  struct outcome outcome = judge(row, none);
  outcome.ratio = exp(report->logarithms / report->ratios);
  outcome.met = outcome.ratio >= row->target;
  report->targets++;
  report->targets_met += outcome.met;
  json_array_append_new(report->cases, json_pack("{ss s[o]}", "case", row->case_name, "figures",
                                                 row_json(row, outcome)));
  if (!report->settings->json) print_row(report, row, outcome, none);
}

bool bench_report_end(struct bench_report *report) {
  if (report->ratios > 1) add_mean(report);
  json_auto_t *document = report_json(report);
  unsigned rounds = report->settings->rounds;
  if (report->settings->json) {
    print_json(document, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
  } else if (json_array_size(report->cases) > 0) {
    printf(rounds > 1 ? "\nMedians of %u rounds" : "\n%u round", rounds);
    printf(" on %u CPUs.", g_get_num_processors());
    if (report->targets) printf(" Targets met: %u of %u.", report->targets_met, report->targets);
    putchar('\n');
  }
  json_decref(report->cases);
  return !report->settings->html || write_plots(report, document);
}

void bench_report_progress(const struct bench_report *report, const char *activity) {
  show_progress("%s", activity);
  /* In a log, the table's rows are the progress. */
  if (!progress_is_shown() && report->settings->json) fprintf(stderr, "%s\n", activity);
}
