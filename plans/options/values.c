#include "plans/options/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "scheduler/names.h"
#include "scheduler/policies/choice.h"
#include "scheduler/support.h"

struct unit {
  const char *name; /* NULL ends a table */
  uint64_t factor;
};

/* Digits, perhaps with a fraction, and then one of the units. */
static bool parse_quantity(const char *text, const struct unit *units, uint64_t *result) {
  unsigned __int128 digits = 0;
  uint64_t divisor = 1;
  const char *start = text, *point = NULL;
  for (; isdigit((unsigned char)*text) || (*text == '.' && !point); text++) {
    if (*text == '.') {
      point = text;
      continue;
    }
    digits = digits * 10 + (unsigned)(*text - '0');
    if (digits > UINT64_MAX || (point && __builtin_mul_overflow(divisor, 10, &divisor)))
      return false;
  }
  if (text - start == (point ? 1 : 0)) return false;
  text += strspn(text, " \t");
  while (units->name && !brg_same_name(text, units->name)) units++;
  if (!units->name) return false;
  digits *= units->factor;
  if (digits / divisor > UINT64_MAX || (units->factor == 1 && digits % divisor)) return false;
  *result = (uint64_t)(digits / divisor);
  return true;
}

static bool parse_number(const struct brg_option *option, const char *text,
                         const struct unit *units, uint64_t *field) {
  uint64_t value = 0;
  bool automatic =
      !isdigit((unsigned char)*option->info.initial) && brg_same_name(text, option->info.initial);
  if (!automatic &&
      (!parse_quantity(text, units, &value) || value < option->least || value > option->most))
    return false;
  *field = value;
  return true;
}

#define SIZE_UNIT(letter, power)                                            \
  {letter, UINT64_C(1) << (power)}, {letter "B", UINT64_C(1) << (power)}, { \
    letter "iB", UINT64_C(1) << (power)                                     \
  }
static const struct unit size_units[] = {
    SIZE_UNIT("T", 40),
    SIZE_UNIT("G", 30),
    SIZE_UNIT("M", 20),
    SIZE_UNIT("K", 10),
    {"", 1},
    {"B", 1},
    {0},
};

static bool parse_size(const struct brg_option *option, const char *text, void *field,
                       struct brg_error *why) {
  (void)why;
  return parse_number(option, text, size_units, field);
}

/* In the largest unit that is exact. */
static void print_quantity(uint64_t amount, const struct unit *unit,
                           struct brg_option_value *value) {
  while (unit->factor > 1 && (amount == 0 || amount % unit->factor)) unit++;
  (void)snprintf(value->text, sizeof value->text, "%" PRIu64 "%s", amount / unit->factor,
                 unit->name);
}

static void print_size(const void *field, struct brg_option_value *value) {
  print_quantity(*(const uint64_t *)field, size_units, value);
}

static const struct unit time_units[] = {
    {"h", 3600000000000},
    {"min", 60000000000},
    {"s", 1000000000},
    {"sec", 1000000000},
    {"ms", 1000000},
    {"us", 1000},
    {"\u00b5s", 1000},
    {"ns", 1},
    {0},
};

static bool parse_time(const struct brg_option *option, const char *text, void *field,
                       struct brg_error *why) {
  (void)why;
  return parse_number(option, text, time_units, field);
}

static void print_time(const void *field, struct brg_option_value *value) {
  print_quantity(*(const uint64_t *)field, time_units, value);
}

static bool parse_count(const struct brg_option *option, const char *text, void *field,
                        struct brg_error *why) {
  (void)why;
  return parse_number(option, text, (const struct unit[]){{"", 1}, {0}}, field);
}

static bool parse_percent(const struct brg_option *option, const char *text, void *field,
                          struct brg_error *why) {
  (void)why;
  return parse_number(option, text, (const struct unit[]){{"", 1}, {"%", 1}, {0}}, field);
}

static void print_count(const void *field, struct brg_option_value *value) {
  (void)snprintf(value->text, sizeof value->text, "%" PRIu64, *(const uint64_t *)field);
}

static bool parse_switch(const struct brg_option *option, const char *text, void *field,
                         struct brg_error *why) {
  (void)option, (void)why;
  static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1"};
  for (size_t i = 0; i < BRG_COUNT_OF(words); i++) {
    if (!brg_same_name(text, words[i])) continue;
    *(bool *)field = i % 2;
    return true;
  }
  return false;
}

static void print_switch(const void *field, struct brg_option_value *value) {
  (void)snprintf(value->text, sizeof value->text, "%s", *(const bool *)field ? "on" : "off");
}

static bool parse_plan(const struct brg_option *option, const char *text, void *field,
                       struct brg_error *why) {
  (void)option, (void)why;
  size_t index = 0;
  while (brg_plan_at(index) && !brg_same_name(text, brg_plan_at(index)->name)) index++;
  if (!brg_plan_at(index) && !brg_same_name(text, "auto")) return false;
  *(const struct brg_plan **)field = brg_plan_at(index);
  return true;
}

static void print_plan(const void *field, struct brg_option_value *value) {
  (void)snprintf(value->text, sizeof value->text, "%s",
                 (*(const struct brg_plan *const *)field)->name);
}

static bool parse_policy(const struct brg_option *option, const char *text, void *field,
                         struct brg_error *why) {
  (void)option;
  return brg_policy_parse(text, field, why) == BRG_OK;
}

static void print_policy(const void *field, struct brg_option_value *value) {
  brg_policy_describe(field, value->text, sizeof value->text);
}

static bool parse_profile(const struct brg_option *option, const char *text, void *field,
                          struct brg_error *why) {
  struct brg_option_value *path = field;
  bool on;
  if (parse_switch(option, text, &on, why)) text = on ? "brigade-profile.json" : "";
  if ((size_t)snprintf(path->text, sizeof path->text, "%s", text) < sizeof path->text) return true;
  brg_fail(why, BRG_INVALID, "the path is longer than %zu bytes", sizeof path->text - 1);
  return false;
}

static void print_profile(const void *field, struct brg_option_value *value) {
  const struct brg_option_value *path = field;
  *value = path->text[0] ? *path : (struct brg_option_value){"off"};
}

const struct brg_option_type brg_profile_option = {parse_profile, print_profile};
const struct brg_option_type brg_policy_option = {parse_policy, print_policy};
const struct brg_option_type brg_size_option = {parse_size, print_size};
const struct brg_option_type brg_time_option = {parse_time, print_time};
const struct brg_option_type brg_count_option = {parse_count, print_count};
const struct brg_option_type brg_percent_option = {parse_percent, print_count};
const struct brg_option_type brg_switch_option = {parse_switch, print_switch};
const struct brg_option_type brg_plan_option = {parse_plan, print_plan};
