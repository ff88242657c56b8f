/* From text, such as "adaptive:spin-us=20" or "./mine.so", to a policy and its parameters. */
#include "scheduler/policies/choice.h"

#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scheduler/names.h"
#include "scheduler/policies/shipped.h"
#include "scheduler/support.h"

static const struct brg_policy *const shipped[] = {
    &brg_policy_adaptive,   &brg_policy_wake_all,  &brg_policy_wake_one,     &brg_policy_spin,
    &brg_policy_steal_half, &brg_policy_steal_one, &brg_policy_oldest_first,
};

const struct brg_policy *brg_policy_at(size_t index) {
  return index < BRG_COUNT_OF(shipped) ? shipped[index] : NULL;
}

static size_t parameter_count(const struct brg_policy *policy) {
  size_t count = 0;
  while (count < BRG_MAX_POLICY_PARAMETERS && policy->parameters[count].name) count++;
  return count;
}

enum brg_status brg_policy_choose(const struct brg_policy *policy, const double *parameters,
                                  struct brg_policy_choice *choice, struct brg_error *error) {
  if (policy->abi != BRG_ABI)
    return brg_fail(error, BRG_INVALID,
                    "the policy was built for ABI %u, but this library has ABI %d", policy->abi,
                    BRG_ABI);
  if (!policy->name) return brg_fail(error, BRG_INVALID, "the policy has no name");
  struct brg_policy_choice checked = {policy};
  for (size_t i = 0; i < parameter_count(policy); i++) {
    const struct brg_policy_parameter *parameter = &policy->parameters[i];
    double value = parameters ? parameters[i] : parameter->initial;
    if (!(value >= parameter->least && value <= parameter->most))
      return brg_fail(error, BRG_INVALID, "policy parameter %s: %g is not from %g to %g",
                      parameter->name, value, parameter->least, parameter->most);
    checked.parameters[i] = value;
  }
  *choice = checked;
  return BRG_OK;
}

/* Ends an error's message with one more of the names that would have been right. */
static void suggest(struct brg_error *error, const char *name) {
  if (!error) return;
  size_t length = strlen(error->message);
  (void)snprintf(error->message + length, sizeof error->message - length, " %s", name);
}

static const struct brg_policy *load(const char *path, struct brg_error *error) {
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const struct brg_policy *policy = module ? dlsym(module, "brg_user_policy") : NULL;
  if (policy) return policy;
  brg_fail(error, BRG_INVALID, "cannot load a policy: %s", dlerror());
  if (module) dlclose(module);
  return NULL;
}

static const struct brg_policy *find(const char *name, struct brg_error *error) {
  if (strchr(name, '/')) return load(name, error);
  for (size_t i = 0; i < BRG_COUNT_OF(shipped); i++)
    if (brg_same_name(name, shipped[i]->name)) return shipped[i];
  brg_fail(error, BRG_INVALID,
           "unknown policy '%.64s'; give a path such as ./mine.so, or one of:", name);
  for (size_t i = 0; i < BRG_COUNT_OF(shipped); i++) suggest(error, shipped[i]->name);
  return NULL;
}

/* The decimal point is a point whatever the VM's locale. */
static bool parse_number(const char *text, double *value) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  if (!plain) return false;
  char *end;
  *value = strtod_l(text, &end, plain);
  freelocale(plain);
  return end != text && !*end;
}

static enum brg_status set_parameter(struct brg_policy_choice *choice, char *value,
                                     struct brg_error *error) {
  const struct brg_policy *policy = choice->policy;
  const char *name = brg_trim(strsep(&value, "="));
  const char *number = value ? brg_trim(value) : "";
  size_t count = parameter_count(policy);
  for (size_t i = 0; i < count; i++) {
    if (!brg_same_name(name, policy->parameters[i].name)) continue;
    if (parse_number(number, &choice->parameters[i])) return BRG_OK;
    return brg_fail(error, BRG_INVALID, "policy parameter %s: '%.64s' is not a number", name,
                    number);
  }
  brg_fail(error, BRG_INVALID, "policy %s has no parameter '%.64s'; it has%s", policy->name, name,
           count ? ":" : " none");
  for (size_t i = 0; i < count; i++) suggest(error, policy->parameters[i].name);
  return BRG_INVALID;
}

static enum brg_status parse(char *text, struct brg_policy_choice *choice,
                             struct brg_error *error) {
  /* A folder's name may hold a colon. */
  char *slash = strrchr(text, '/'), *settings = slash ? slash : text;
  strsep(&settings, ":");
  const struct brg_policy *policy = find(brg_trim(text), error);
  struct brg_policy_choice typed = {policy};
  if (!policy || brg_policy_choose(policy, NULL, &typed, error) != BRG_OK) return BRG_INVALID;
  while (settings)
    if (set_parameter(&typed, strsep(&settings, ":"), error) != BRG_OK) return BRG_INVALID;
  return brg_policy_choose(policy, typed.parameters, choice, error);
}

enum brg_status brg_policy_parse(const char *text, struct brg_policy_choice *choice,
                                 struct brg_error *error) {
  char *copy = strdup(text);
  if (!copy) return brg_fail(error, BRG_NO_MEMORY, "no memory to read the policy");
  enum brg_status status = parse(copy, choice, error);
  free(copy);
  return status;
}

void brg_policy_describe(const struct brg_policy_choice *choice, char *text, size_t capacity) {
  const struct brg_policy *policy = choice->policy;
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
  size_t length = (size_t)snprintf(text, capacity, "%s", policy->name);
  for (size_t i = 0; i < parameter_count(policy) && length < capacity; i++)
    if (choice->parameters[i] != policy->parameters[i].initial)
      length += (size_t)snprintf(text + length, capacity - length, ":%s=%.15g",
                                 policy->parameters[i].name, choice->parameters[i]);
  uselocale(before);
  if (plain) freelocale(plain);
}
