#include "tools/trial/compare.h"

#include <string.h>
#include <unistd.h>

#include "tools/page/page.h"
#include "tools/timeline/units.h"
#include "tools/trial/capture.h"
#include "tools/trial/failure.h"

extern const struct page_file trial_scripts[];

void show_progress(const char *format, ...) {
  if (!isatty(STDERR_FILENO)) return;
  va_list arguments;
  va_start(arguments, format);
  fputs("\r\033[K", stderr);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
}

static void print_json(const json_t *value) {
  if (json_dumpf(value, stdout, JSON_STYLE) != 0 || puts("") < 0 || fflush(stdout) != 0)
    refuse("cannot write the output");
}

void print_verdict(const struct request *request, json_t *summary, const char *format, ...) {
  show_progress("%s", "");
  va_list arguments;
  va_start(arguments, format);
  if (request->json)
    print_json(summary);
  else
    vprintf(format, arguments);
  va_end(arguments);
  json_decref(summary);
}

static json_t *text_value(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return json_string(valid);
}

static json_t *swept_values(const struct request *request, const struct trial *trial) {
  json_t *values = json_object();
  for (guint i = 0; i < request->axes->len; i++) {
    const struct axis *axis = &g_array_index(request->axes, struct axis, i);
    if (axis->values->len > 1)
      json_object_set_new(values, axis->name, json_real(trial_axis_value(trial, request->axes, i)));
  }
  return values;
}

static json_t *describe(const struct request *request, const struct trial *trial,
                        struct outcome outcome) {
  const struct graph *graph = trial->graph;
  unsigned workers = settings_workers(&trial->settings);
  double capacity_ns = (double)outcome.p50_ns * MIN(workers, trial->settings.cores);
  /* Concurrent work is done partly outside the pauses. */
  json_t *efficiency = graph->work_ns == graph->pause_work_ns && capacity_ns > 0
                           ? json_real((double)graph->work_ns / capacity_ns)
                           : json_null();
  return json_pack("{s:s s:o s:o s:i s:i s:I s:I s:I s:I s:f s:f s:o s:f s:f s:f}", "graph",
                   graph->name, "policy", text_value(trial->policy_text), "swept",
                   swept_values(request, trial), "cores", (int)trial->settings.cores, "workers",
                   (int)workers, "rounds", (json_int_t)outcome.rounds, "work_ns",
                   (json_int_t)graph->work_ns, "p50_ns", (json_int_t)outcome.p50_ns, "p99_ns",
                   (json_int_t)outcome.p99_ns, "mean_ns", outcome.mean_ns, "cpu_ns", outcome.cpu_ns,
                   "efficiency", efficiency, "wakeups", outcome.wakeups, "futile_wakeups",
                   outcome.futile_wakeups, "steals", outcome.steals);
}

static double number(const json_t *row, const char *key) {
  return json_number_value(json_object_get(row, key));
}

/* Rows come in groups that differ only in their policy. */
static void rank(json_t *rows, size_t policies) {
  for (size_t first = 0; first < json_array_size(rows); first += policies) {
    double best = G_MAXDOUBLE;
    for (size_t i = first; i < first + policies; i++)
      best = MIN(best, MAX(number(json_array_get(rows, i), "p50_ns"), 1));
    for (size_t i = first; i < first + policies; i++) {
      json_t *row = json_array_get(rows, i);
      json_object_set_new(row, "over_best", json_real(MAX(number(row, "p50_ns"), 1) / best));
    }
  }
}

static int widest(const json_t *rows, const char *key) {
  size_t width = strlen(key), i;
  json_t *row;
  json_array_foreach(rows, i, row) width =
      MAX(width, json_string_length(json_object_get(row, key)));
  return (int)width;
}

static void print_duration(double ns) {
  struct quantity quantity = format_duration((uint64_t)ns);
  printf(" %*s%s", 9 - (int)g_utf8_strlen(quantity.text, -1), "", quantity.text);
}

static void print_table(const struct request *request, json_t *rows) {
  int graph_width = widest(rows, "graph"), policy_width = widest(rows, "policy");
  const char *name;
  json_t *row, *value;
  printf("%-*s ", graph_width, "graph");
  json_object_foreach(json_object_get(json_array_get(rows, 0), "swept"), name, value)
      printf("%7s ", name);
  printf(" %-*s %9s %9s %9s %7s %10s %8s %7s %8s\n", policy_width, "policy", "p50", "p99", "CPU",
         "/ best", "efficiency", "wake-ups", "futile", "steals");
  size_t i;
  json_array_foreach(rows, i, row) {
    if (i > 0 && request->policies->len > 1 && i % request->policies->len == 0) putchar('\n');
    printf("%-*s ", graph_width, json_string_value(json_object_get(row, "graph")));
    json_object_foreach(json_object_get(row, "swept"), name, value)
        printf("%*g ", (int)MAX(strlen(name), 7), json_number_value(value));
    printf(" %-*s", policy_width, json_string_value(json_object_get(row, "policy")));
    print_duration(number(row, "p50_ns"));
    print_duration(number(row, "p99_ns"));
    print_duration(number(row, "cpu_ns"));
    bool concurrent = json_is_null(json_object_get(row, "efficiency"));
    printf(" %7.2f %10s %8.1f %7.1f %8.1f\n", number(row, "over_best"),
           concurrent ? "-" : format_percent(number(row, "efficiency")).text,
           number(row, "wakeups"), number(row, "futile_wakeups"), number(row, "steals"));
  }
  printf("\n%s; figures are for one round. Every check held.\n",
         request->simulated ? "Simulated" : "Measured on real threads");
}

static json_t *fixed_settings(const struct request *request, const struct trial *any) {
  json_t *settings = json_object(), *swept = swept_values(request, any);
#define PUT(field, flag, group, ...)                                                             \
  if (!json_object_get(swept, flag) && (request->simulated || GROUP_##group != GROUP_SIMULATED)) \
    json_object_set_new(settings, flag, json_real(any->settings.field));
  SETTINGS(PUT)
  json_decref(swept);
  return settings;
}

void compare(struct request *request) {
  g_autoptr(GArray) trials = request_trials(request, TIMED_SCENARIOS, "adaptive");
  if (request->timeline && trials->len > 1)
    refuse("--timeline shows one run, but these arguments make %u", trials->len);
  const char *title = request->simulated ? "Policies, simulated" : "Policies, on real threads";
  if (request->timeline) capture_begin();
  json_t *rows = json_array();
  for (guint i = 0; i < trials->len; i++) {
    struct trial *trial = &g_array_index(trials, struct trial, i);
    show_progress("%u of %u: %s, %s", i + 1, trials->len, trial->graph->name, trial->policy_text);
    trial->warm_ups = 2;
    json_array_append_new(rows, describe(request, trial, trial_run(trial)));
  }
  show_progress("%s", "");
  const struct trial *first = &g_array_index(trials, struct trial, 0);
  if (request->timeline) {
    g_autofree char *name = g_strdup_printf("%s, %s%s", first->graph->name, first->policy_text,
                                            request->simulated ? ", simulated" : "");
    capture_end(name, request->timeline);
  }

  rank(rows, request->policies->len);
  json_t *report = json_pack("{s:b s:I s:o s:o}", "simulated", request->simulated, "seed",
                             (json_int_t)request->settings.seed, "settings",
                             fixed_settings(request, first), "rows", rows);
  if (request->json)
    print_json(report);
  else
    print_table(request, rows);
  GError *error = NULL;
  if (request->html && !page_write(request->html, title, trial_scripts, report, &error))
    refuse("%s", error->message);
  json_decref(report);
}
