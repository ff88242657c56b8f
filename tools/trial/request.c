#include "tools/trial/request.h"

#include <stdlib.h>
#include <string.h>

#include "scheduler/machine.h"
#include "scheduler/names.h"
#include "tools/common/files.h"
#include "tools/trial/failure.h"

#define SETTING_ROW(field, flag, group, initial, least, most, whole, meaning) \
  {flag, meaning " [" #initial "]", initial, least, most, GROUP_##group, whole},
static const struct setting_info {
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

static bool offers(const struct request *request, enum setting setting) {
  return request->simulated || table[setting].group != GROUP_SIMULATED;
}

static double parse_value(const struct axis *axis, char *text) {
  char *end;
  double value = g_ascii_strtod(g_strstrip(text), &end);
  if (end == text || *end) refuse("%s: '%s' is not a number", axis->name, text);
  if (axis->setting == NOT_A_SETTING) return value;
  const struct setting_info *setting = &table[axis->setting];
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
  struct axis axis = {NULL, NOT_A_SETTING, g_array_new(false, false, sizeof(double))};
  for (enum setting i = 0; i < SETTING_COUNT; i++)
    if (offers(request, i) && brg_same_name(name, table[i].flag)) axis.setting = i;
  axis.name = g_strdup(axis.setting == NOT_A_SETTING ? name : table[axis.setting].flag);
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
  if (!*words) refuse("--policy: no policy was given");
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

struct inputs {
  struct request *request;
  void *own;
};

static error_t parse_option(int key, char *text, struct argp_state *state) {
  const struct inputs *inputs = state->input;
  struct request *request = inputs->request;
  switch (key) {
    case ARGP_KEY_INIT: state->child_inputs[0] = inputs->own; break;
    case ARGP_KEY_ARG: g_ptr_array_add(request->sources, text); break;
    case 'p': add_policies(request, text); break;
    case SEED: request->settings.seed = count_argument(state, "--seed", text, 0, INT64_MAX); break;
    case SWEEP: add_sweep(request, text); break;
    case COLLECTION:
      request->collection = count_argument(state, "--collection", text, 1, INT64_MAX);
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
  if (request->print_graph) print_json(description, JSON_STYLE);
  json_decref(description);
}

static bool names_a_recording(const struct request *request) {
  for (guint i = 0; i < request->sources->len; i++)
    if (is_recording(request->sources->pdata[i])) return true;
  return false;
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
  for (enum setting i = 0; i < SETTING_COUNT; i++) {
    request->settings.values[i] = table[i].initial;
    if (offers(request, i))
      *next++ = (struct argp_option){table[i].flag,    FIRST_SETTING + (int)i, "N", 0,
                                     table[i].meaning, (int)table[i].group};
  }
  if (!request->simulated) request->settings.cores = MIN(brg_machine_cpus(), BRG_MAX_WORKERS);

  struct argp argp = {options, parse_option, "[GRAPH...]", NULL, (struct argp_child[]){{own}, {0}}};
  argp_parse(&argp, argc, argv, 0, NULL, &(struct inputs){request, own_input});
  if (request->print_graph && request->sources->len == 0) refuse("--print-graph needs a GRAPH");
  if (request->collection && !names_a_recording(request))
    refuse("--collection needs the folder of a trace");
  for (guint i = 0; i < request->sources->len; i++) add_graph(request, request->sources->pdata[i]);
  if (request->print_graph) exit(0);
}

void request_destroy(struct request *request) {
  g_array_unref(request->axes);
  g_ptr_array_unref(request->sources);
  g_ptr_array_unref(request->policies);
  g_ptr_array_unref(request->graphs);
}

bool request_fixes(const struct request *request, enum setting setting) {
  for (guint i = 0; i < request->axes->len; i++)
    if (g_array_index(request->axes, struct axis, i).setting == setting) return true;
  return false;
}

void request_fill_in(struct request *request, enum scenario_set graphs, const char *policy) {
  if (request->policies->len == 0) add_policies(request, policy);
  if (request->sources->len == 0)
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
      if (scenario->set == graphs) add_graph(request, scenario->name);
  if (request->graphs->len == 0) g_ptr_array_add(request->graphs, NULL);
}

void request_refuse_reports(const struct request *request) {
  if (request->html || request->timeline)
    refuse("--html and --timeline are only for runs that measure a GRAPH");
}
