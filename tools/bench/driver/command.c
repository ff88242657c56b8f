/* `brigade bench`: reads the arguments and hands them to a suite. */
#include "tools/command.h"

#include <stdlib.h>
#include <string.h>

#include "tools/bench/driver/suite.h"
#include "tools/common/arguments.h"

static const struct suite {
  const char *name;
  enum bench_status (*run)(const struct bench_settings *settings);
} suites[] = {
#define ROW(name, summary) {#name, name##_suite},
    BENCH_SUITES(ROW)};

/* The flags that a case may have, in the order in which its name gives them. */
static const char case_flags[] = "xmbw";

struct request {
  struct bench_settings settings;
  const struct suite *suite;
  GString *options;
  char *flag_values[sizeof case_flags]; /* of the case being read */
  char awaited_flag;                    /* whose value is the next word; or 0 */
};

enum { LIST = 256, JSON, HTML, TIMEOUT };
enum { MAX_COUNT = 100000 };

static const struct argp_option flags[] = {
    {"rounds", 'r', "N", 0, "Run each case N times and take medians (5)"},
    {"options", 'o', "TEXT", 0, "Add to BRIGADE_OPTIONS, such as plan=semispace"},
    {"timeout", TIMEOUT, "SECONDS", 0, "Count a longer run as a failure (120)"},
    {"json", JSON, NULL, 0, "Print JSON, with every run's figures"},
    {"html", HTML, "FILE", 0, "Also write a page of plots (curves, ramp and latency)"},
    {"list", LIST, NULL, 0, "Print the suite's cases"},
    {NULL, 0, NULL, 0, "A case is a workload, after any of these:"},
    {NULL, 'x', "MULTIPLE", 0, "Heap size over live data; 0 for self-sizing (3)"},
    {NULL, 'w', "N", 0, "Threads that may collect at once (2)"},
    {NULL, 'm', "N", 0, "Mutators, each running the whole workload (1)"},
    {NULL, 'b', "N", 0, "Busy threads, standing for other programs (0)"},
    {0},
};

static void add_case(struct request *request, const char *workload) {
  GString *name = g_string_new(NULL);
  for (size_t i = 0; case_flags[i]; i++) {
    g_autofree char *value = g_steal_pointer(&request->flag_values[i]);
    if (value) g_string_append_printf(name, "-%c %s ", case_flags[i], value);
  }
  g_string_append(name, workload);
  if (!g_ptr_array_find_with_equal_func(request->settings.cases, name->str, g_str_equal, NULL))
    g_ptr_array_add(request->settings.cases, g_strdup(name->str));
  g_string_free(name, true);
}

static void read_word(struct request *request, const char *word) {
  if (!request->awaited_flag && word[0] == '-' && word[1] && strchr(case_flags, word[1])) {
    request->awaited_flag = word[1];
    word += 2;
  }
  if (!*word) return;
  if (request->awaited_flag) {
    char **value = &request->flag_values[strchr(case_flags, request->awaited_flag) - case_flags];
    g_free(*value);
    *value = g_strdup(word);
    request->awaited_flag = 0;
    return;
  }
  for (size_t i = 0; !request->suite && i < G_N_ELEMENTS(suites); i++) {
    if (strcmp(word, suites[i].name) != 0) continue;
    request->suite = &suites[i];
    return;
  }
  add_case(request, word);
}

/* Cases are read word by word, so `-x 2 splay` means the same with quotes as without. */
static void read_words(struct request *request, const char *text) {
  g_autofree char *lower = g_ascii_strdown(text, -1);
  g_auto(GStrv) words = g_strsplit_set(lower, " \t\r\n", -1);
  for (char **word = words; *word; word++) read_word(request, *word);
}

static void check_last_case_is_whole(struct argp_state *state, const struct request *request) {
  for (size_t i = 0; case_flags[i]; i++)
    if (request->flag_values[i] || request->awaited_flag == case_flags[i])
      argp_error(state, "-%c must be followed by its value and a workload", case_flags[i]);
}

static error_t parse(int key, char *argument, struct argp_state *state) {
  struct request *request = state->input;
  switch (key) {
    case 'r':
      request->settings.rounds = count_argument(state, "--rounds", argument, 1, MAX_COUNT);
      break;
    case TIMEOUT:
      request->settings.timeout_s = count_argument(state, "--timeout", argument, 1, MAX_COUNT);
      break;
    case JSON: request->settings.json = true; break;
    case HTML: request->settings.html = argument; break;
    case LIST: request->settings.list = true; break;
    case 'o':
      g_string_append_printf(request->options, "%s%s", request->options->len ? "," : "", argument);
      break;
    case 'x':
    case 'w':
    case 'm':
    case 'b': request->awaited_flag = (char)key; __attribute__((fallthrough));
    case ARGP_KEY_ARG: read_words(request, argument); break;
    case ARGP_KEY_END: check_last_case_is_whole(state, request); break;
    default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

#define HELP_LINE(name, summary) "\n  " #name ": " summary

int bench_command(int argc, char **argv) {
  static const struct argp parser = {flags, parse, "[SUITE] [CASE...]",
                                     "Measures Brigade, and shows each figure beside its target."
                                     "\vExample: brigade bench --rounds 3 trees -x 2 splay\n\n"
                                     "Suites (the first is the default):" BENCH_SUITES(HELP_LINE)};
  g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GString) options = g_string_new(getenv("BRIGADE_OPTIONS"));
  struct request request = {.settings = {.cases = cases, .rounds = 5, .timeout_s = 120},
                            .options = options};
  argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &request);

  const struct suite *suite = request.suite ? request.suite : &suites[0];
  request.settings.suite = suite->name;
  request.settings.options = options->str;
  return (int)suite->run(&request.settings);
}
