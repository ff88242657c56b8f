#include "tools/bench/driver/series.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct bench_series bench_series_begin(const struct bench_contender *contender) {
  return (struct bench_series){.contender = contender, .runs = json_array()};
}

void bench_series_end(struct bench_series *series) {
  json_decref(series->runs);
  g_free(series->failure);
}

/* Runs in the child. Both limits survive exec, so a hung program never outlives the command. */
static void limit_lifetime(void *timeout_s) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(GPOINTER_TO_UINT(timeout_s));
}

static char *describe_failure(int wait_status, char *complaint, unsigned timeout_s) {
  if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGALRM)
    return g_strdup_printf("still running after %u s", timeout_s);
  if (*g_strstrip(complaint)) return g_strdup(complaint);
  if (WIFSIGNALED(wait_status)) return g_strdup(g_strsignal(WTERMSIG(wait_status)));
  return g_strdup_printf("exit status %d", WEXITSTATUS(wait_status));
}

enum bench_status bench_series_run(struct bench_series *series,
                                   const struct bench_settings *settings, const char *case_name) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_auto(GStrv) words = g_strsplit(case_name, " ", -1);
  g_strv_builder_addv(builder, (const char **)series->contender->command);
  g_strv_builder_addv(builder, (const char **)words);
  g_auto(GStrv) command = g_strv_builder_end(builder);
  g_auto(GStrv) environment =
      g_environ_setenv(g_get_environ(), "BRIGADE_OPTIONS", settings->options, true);
  if (series->contender->libraries)
    environment =
        g_environ_setenv(environment, "LD_LIBRARY_PATH", series->contender->libraries, true);

  g_autofree char *output = NULL;
  g_autofree char *complaint = NULL;
  g_autoptr(GError) error = NULL;
  int wait_status = 0;
  if (!g_spawn_sync(NULL, command, environment, G_SPAWN_SEARCH_PATH, limit_lifetime,
                    GUINT_TO_POINTER(settings->timeout_s), &output, &complaint, &wait_status,
                    &error)) {
    series->failure = g_strdup(error->message);
    return BENCH_BAD_USAGE;
  }
  if (wait_status != 0) {
    series->failure = describe_failure(wait_status, complaint, settings->timeout_s);
    return WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == 2 ? BENCH_BAD_USAGE : BENCH_FAILED;
  }
  fputs(complaint, stderr); /* such as the log that an option asked for */

  json_error_t problem;
  json_t *run = json_loads(output, 0, &problem);
  if (!run) {
    series->failure = g_strdup_printf("its output is not JSON: %s", problem.text);
    return BENCH_FAILED;
  }
  json_array_append_new(series->runs, run);
  return BENCH_OK;
}

static int compare_doubles(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

double bench_series_median(const struct bench_series *series, const char *figure) {
  size_t count = json_array_size(series->runs);
  if (series->failure || count == 0) return NAN;
  g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
  for (size_t i = 0; i < count; i++) {
    const json_t *number = json_object_get(json_array_get(series->runs, i), figure);
    if (!json_is_number(number)) return NAN;
    double value = json_number_value(number);
    g_array_append_val(values, value);
  }
  g_array_sort(values, compare_doubles);
  return (g_array_index(values, double, (count - 1) / 2) +
          g_array_index(values, double, count / 2)) /
         2;
}
