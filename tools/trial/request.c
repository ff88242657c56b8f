#include "tools/trial/request.h"

#include <stdlib.h>
#include <string.h>

#include "scheduler/machine.h"
#include "scheduler/support.h"
#include "tools/trial/failure.h"

#define SETTING_ROW(field, flag, group, initial, least, most, whole, meaning) \
  {flag, meaning " [" #initial "]", initial, least, most, GROUP_##group, whole},
static const struct setting {
  const char *flag, *meaning;
  double initial, least, most;
  enum setting_group group;
  bool whole;
} table[SETTING_COUNT] = {SETTINGS(SETTING_ROW)};

enum { SEED = 256, SWEEP, COLLECTION, PRINT_GRAPH, LIST, JSON, HTML, TIMELINE, FIRST_SETTING };

static const struct argp_option common_options[] = {
    {"policy", 'p', "POLICY", 0,
     "NAME or ./FILE.so, then any :PARAMETER=VALUE; `all` for the shipped ones; or `abolished`. "
     "Give several to compare them"},
    {"seed", SEED, "S", 0, "Seed of all random choices [1]"},
    {"sweep", SWEEP, "NAME=A,B,...", 0,
     "Try each value of a policy's parameter. The flags that take an N accept such lists too"},
    {"collection", COLLECTION, "NUMBER", 0, "The collection to take from a trace [the longest]"},
    {"print-graph", PRINT_GRAPH, NULL, 0, "Print each GRAPH as JSON, and stop"},
    {"list", LIST, NULL, 0, "List the policies and the scenarios"},
    {"json", JSON, NULL, 0, "Print JSON"},
    {"html", HTML, "FILE", 0, "Write a page with plots"},
    {"timeline", TIMELINE, "FILE", 0, "Write the timeline page of a single run"},
    {NULL, 0, NULL, 0, "The program:", GROUP_SHAPE},
    {NULL, 0, NULL, 0, "Faults:", GROUP_FAULT},
};

static bool offers(const struct request *request, int setting) {
  return request->simulated || table[setting].group != GROUP_SIMULATED;
}

uint64_t request_whole_number(const char *flag, const char *text, uint64_t least, uint64_t most) {
  g_autofree char *trimmed = g_strstrip(g_strdup(text));
  guint64 number;
  if (!g_ascii_string_to_unsigned(trimmed, 10, least, most, &number, NULL))
    refuse("--%s: '%s' is not a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT,
           flag, text, least, most);
  return number;
}

static double parse_value(const struct axis *axis, char *text) {
  char *end;
  double value = g_ascii_strtod(g_strstrip(text), &end);
  if (end == text || *end) refuse("%s: '%s' is not a number", axis->name, text);
  if (axis->setting < 0) return value;
  const struct setting *setting = &table[axis->setting];
  if (!(value >= setting->least && value <= setting->most) ||
      (setting->whole && value != (double)(uint64_t)value))
    refuse("%s: %s is not a %snumber from %g to %g", axis->name, text,
           setting->whole ? "whole " : "", setting->least, setting->most);
  return value;
}

static void clear_axis(void *element) {
  struct axis *axis = element;
  g_free(axis->name);
  g_array_unref(axis->values);
}

/* A later flag replaces an earlier one. */
static void add_axis(struct request *request, const char *name, const char *list) {
  struct axis axis = {NULL, -1, g_array_new(false, false, sizeof(double))};
  for (int i = 0; i < SETTING_COUNT; i++)
    if (offers(request, i) && brg_same_name(name, table[i].flag)) axis.setting = i;
  axis.name = g_strdup(axis.setting < 0 ? name : table[axis.setting].flag);
  g_auto(GStrv) words = g_strsplit(list, ",", -1);
  if (!*words) refuse("%s: no value was given", axis.name);
  for (char **word = words; *word; word++) {
    double value = parse_value(&axis, *word);
    g_array_append_val(axis.values, value);
  }
  for (guint i = request->axes->len; i-- > 0;)
    if (brg_same_name(g_array_index(request->axes, struct axis, i).name, axis.name))
      g_array_remove_index(request->axes, i);
  g_array_append_val(request->axes, axis);
}

static void add_sweep(struct request *request, const char *text) {
  g_auto(GStrv) sides = g_strsplit(text, "=", 2);
  if (g_strv_length(sides) != 2) refuse("--sweep: '%s' is not NAME=A,B,...", text);
  add_axis(request, g_strstrip(sides[0]), sides[1]);
}

static void add_policies(struct request *request, const char *list) {
  g_auto(GStrv) words = g_strsplit(list, ",", -1);
  for (char **word = words; *word; word++) {
    if (!brg_same_name(g_strstrip(*word), "all"))
      g_ptr_array_add(request->policies, g_strdup(*word));
    else
      for (size_t i = 0; brg_policy_at(i); i++)
        g_ptr_array_add(request->policies, g_strdup(brg_policy_at(i)->name));
  }
}

static void print_lists(void) {
  puts("Policies:");
  const struct brg_policy *policy;
  for (size_t i = 0; (policy = brg_policy_at(i)); i++) {
    printf("  %-13s %s\n", policy->name, policy->summary);
    for (size_t j = 0; j < BRG_MAX_POLICY_PARAMETERS && policy->parameters[j].name; j++)
      printf("    :%s=%g  %s\n", policy->parameters[j].name, policy->parameters[j].initial,
             policy->parameters[j].summary);
  }
  printf("  %-13s %s\n\nScenarios:\n", ABOLISHED,
         "Not a policy but another scheduler, which needs every worker in every round");
  for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
    printf("  %-13s %s\n", scenario->name, scenario->summary);
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
  struct request *request = ((void **)state->input)[0];
  switch (key) {
    case ARGP_KEY_INIT: state->child_inputs[0] = ((void **)state->input)[1]; break;
    case ARGP_KEY_ARG: g_ptr_array_add(request->sources, text); break;
    case 'p': add_policies(request, text); break;
    case SEED: request->settings.seed = request_whole_number("seed", text, 0, INT64_MAX); break;
    case SWEEP: add_sweep(request, text); break;
    case COLLECTION:
      request->collection = request_whole_number("collection", text, 1, UINT64_MAX);
      break;
    case PRINT_GRAPH: request->print_graph = true; break;
    case LIST: print_lists(); exit(0);
    case JSON: request->json = true; break;
    case HTML: request->html = text; break;
    case TIMELINE: request->timeline = text; break;
    default:
      if (key < FIRST_SETTING || key >= FIRST_SETTING + SETTING_COUNT) return ARGP_ERR_UNKNOWN;
      add_axis(request, table[key - FIRST_SETTING].flag, text);
  }
  return 0;
}

static void add_graph(struct request *request, const char *source) {
  json_t *description = graph_describe(source, request->collection);
  g_ptr_array_add(request->graphs, graph_create(source, description));
  if (request->print_graph && json_dumpf(description, stdout, JSON_STYLE) == 0) putchar('\n');
  json_decref(description);
}

void request_parse(struct request *request, const struct argp *own, void *own_input, int argc,
                   char **argv) {
  failure_prepare(argv);
  request->axes = g_array_new(false, false, sizeof(struct axis));
  g_array_set_clear_func(request->axes, clear_axis);
  request->sources = g_ptr_array_new();
  request->policies = g_ptr_array_new_with_free_func(g_free);
  request->graphs = g_ptr_array_new_with_free_func((GDestroyNotify)graph_destroy);
  request->settings.seed = 1;

  struct argp_option options[G_N_ELEMENTS(common_options) + SETTING_COUNT + 2] = {0};
  memcpy(options, common_options, sizeof common_options);
  struct argp_option *next = options + G_N_ELEMENTS(common_options);
  if (request->simulated)
    *next++ = (struct argp_option){.doc = "The simulated machine:", .group = GROUP_SIMULATED};
  for (int i = 0; i < SETTING_COUNT; i++) {
    request->settings.values[i] = table[i].initial;
    if (offers(request, i))
      *next++ = (struct argp_option){table[i].flag,    FIRST_SETTING + i,  "N", 0,
                                     table[i].meaning, (int)table[i].group};
  }
  if (!request->simulated) request->settings.cores = MIN(brg_machine_cpus(), BRG_MAX_WORKERS);

  struct argp argp = {options, parse_option, "[GRAPH...]", NULL, (struct argp_child[]){{own}, {0}}};
  argp_err_exit_status = 2;
  argp_parse(&argp, argc, argv, 0, NULL, (void *[]){request, own_input});
  if (request->print_graph && request->sources->len == 0) refuse("--print-graph needs a GRAPH");
  for (guint i = 0; i < request->sources->len; i++) add_graph(request, request->sources->pdata[i]);
  if (request->print_graph) exit(0);
}

void request_destroy(struct request *request) {
  g_array_unref(request->axes);
  g_ptr_array_unref(request->sources);
  g_ptr_array_unref(request->policies);
  g_ptr_array_unref(request->graphs);
}

bool request_fixes(const struct request *request, int setting) {
  for (guint i = 0; i < request->axes->len; i++)
    if (g_array_index(request->axes, struct axis, i).setting == setting) return true;
  return false;
}

void request_refuse_reports(const struct request *request) {
  if (request->html || request->timeline)
    refuse(
        "--html and --timeline are for runs that measure a GRAPH, not for those that only check");
}

/* ---- Combinations ---- */

enum { MAX_TRIALS = 100000 };

static bool has_parameter(const struct brg_policy *policy, const char *name) {
  for (size_t i = 0; policy && i < BRG_MAX_POLICY_PARAMETERS && policy->parameters[i].name; i++)
    if (brg_same_name(name, policy->parameters[i].name)) return true;
  return false;
}

static struct brg_policy_choice choose_policy(const char *text) {
  struct brg_policy_choice choice = {0};
  struct brg_error error;
  if (!brg_same_name(text, ABOLISHED) && brg_policy_parse(text, &choice, &error) != BRG_OK)
    refuse("%s", error.message);
  return choice;
}

double trial_axis_value(const struct trial *trial, const GArray *axes, unsigned axis) {
  size_t rest = trial->combination;
  for (guint i = axes->len - 1; i > axis; i--)
    rest /= g_array_index(axes, struct axis, i).values->len;
  GArray *values = g_array_index(axes, struct axis, axis).values;
  return g_array_index(values, double, rest % values->len);
}

/* A policy without a swept parameter still runs at each value, as the line to compare with. */
static void apply_axes(struct trial *trial, const GArray *axes) {
  const struct brg_policy *policy = choose_policy(trial->policy_text).policy;
  g_autoptr(GString) text = g_string_new(trial->policy_text);
  for (guint i = 0; i < axes->len; i++) {
    const struct axis *axis = &g_array_index(axes, struct axis, i);
    double value = trial_axis_value(trial, axes, i);
    if (axis->setting >= 0)
      trial->settings.values[axis->setting] = value;
    else if (has_parameter(policy, axis->name))
      g_string_append_printf(text, ":%s=%.15g", axis->name, value);
  }
  trial->policy = choose_policy(text->str);
  if (!policy && (trial->settings.frozen || trial->settings.guests))
    refuse(ABOLISHED " takes no guests, and with a frozen worker it would never finish");
}

static size_t count_combinations(const struct request *request) {
  size_t count = 1;
  for (guint i = 0; i < request->axes->len; i++) {
    const struct axis *axis = &g_array_index(request->axes, struct axis, i);
    bool known = axis->setting >= 0;
    for (guint j = 0; j < request->policies->len; j++)
      known |= has_parameter(choose_policy(request->policies->pdata[j]).policy, axis->name);
    if (!known) refuse("--sweep: no chosen policy has a parameter '%s'; see --list", axis->name);
    count *= axis->values->len;
    if (count * request->policies->len * request->graphs->len > MAX_TRIALS)
      refuse("that is more than %d combinations", MAX_TRIALS);
  }
  return count;
}

GArray *request_trials(struct request *request, enum scenario_set graphs, const char *policy) {
  if (request->policies->len == 0) add_policies(request, policy);
  if (request->sources->len == 0)
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
      if (scenario->set == graphs) add_graph(request, scenario->name);
  if (request->graphs->len == 0) g_ptr_array_add(request->graphs, NULL);

  size_t combinations = count_combinations(request);
  GArray *trials = g_array_new(false, false, sizeof(struct trial));
  for (guint graph = 0; graph < request->graphs->len; graph++)
    for (size_t combination = 0; combination < combinations; combination++)
      for (guint i = 0; i < request->policies->len; i++) {
        struct trial trial = {.graph = request->graphs->pdata[graph],
                              .settings = request->settings,
                              .policy_text = request->policies->pdata[i],
                              .combination = combination};
        apply_axes(&trial, request->axes);
        g_array_append_val(trials, trial);
      }
  return trials;
}
