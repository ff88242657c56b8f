#include "tools/trial/compare.h"

#include "tools/common/files.h"
#include "tools/common/messages.h"
#include "tools/page/page.h"
#include "tools/trial/capture.h"
#include "tools/trial/combinations.h"
#include "tools/trial/failure.h"
#include "tools/trial/table.h"

extern const struct page_file trial_scripts[];

void print_verdict(const struct request *request, json_t *summary, const char *format, ...) {
  clear_progress();
  va_list arguments;
  va_start(arguments, format);
  if (request->json)
    print_json(summary, JSON_STYLE);
  else
    vprintf(format, arguments);
  va_end(arguments);
  json_decref(summary);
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
                   graph->name, "policy", json_text(trial->policy_text), "swept",
                   swept_values(request, trial), "cores", (int)trial->settings.cores, "workers",
                   (int)workers, "rounds", (json_int_t)outcome.rounds, "work_ns",
                   (json_int_t)graph->work_ns, "p50_ns", (json_int_t)outcome.p50_ns, "p99_ns",
                   (json_int_t)outcome.p99_ns, "mean_ns", outcome.mean_ns, "cpu_ns", outcome.cpu_ns,
                   "efficiency", efficiency, "wakeups", outcome.wakeups, "futile_wakeups",
                   outcome.futile_wakeups, "steals", outcome.steals);
}

static double median_ns(const json_t *row) {
  return MAX(json_number_value(json_object_get(row, "p50_ns")), 1);
}

/* Rows come in groups that differ only in their policy. */
static void rank(json_t *rows, size_t policies) {
  for (size_t first = 0; first < json_array_size(rows); first += policies) {
    double best = G_MAXDOUBLE;
    for (size_t i = first; i < first + policies; i++)
      best = MIN(best, median_ns(json_array_get(rows, i)));
    for (size_t i = first; i < first + policies; i++) {
      json_t *row = json_array_get(rows, i);
      json_object_set_new(row, "over_best", json_real(median_ns(row) / best));
    }
  }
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
  clear_progress();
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
    print_json(report, JSON_STYLE);
  else
    print_table(report, request->policies->len);
  GError *error = NULL;
  if (request->html && !page_write(request->html, title, trial_scripts, report, &error))
    refuse("%s", error->message);
  json_decref(report);
}
