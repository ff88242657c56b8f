#include "tools/trial/combinations.h"

#include "scheduler/names.h"
#include "tools/trial/failure.h"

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
    if (axis->setting != NOT_A_SETTING)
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
    bool known = axis->setting != NOT_A_SETTING;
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
  request_fill_in(request, graphs, policy);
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
