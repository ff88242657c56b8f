/* The sorts of value that options take. */
#pragma once

#include <brigade/heap.h>

struct brg_option;

struct brg_option_type {
  /* `text` is trimmed and not empty. On failure it may put a reason in `why`, and else the option's
   * `values` are quoted. */
  bool (*parse)(const struct brg_option *option, const char *text, void *field,
                struct brg_error *why);
  void (*print)(const void *field, struct brg_option_value *value);
};

struct brg_option {
  struct brg_option_info info;
  const struct brg_option_type *type;
  size_t offset;        /* in struct brg_options */
  uint64_t least, most; /* for numbers */
};

/* A number's field is a uint64_t. An initial value that is a word, such as `auto`, reads as 0. */
extern const struct brg_option_type brg_size_option, brg_time_option, brg_count_option,
    brg_percent_option;
extern const struct brg_option_type brg_switch_option;  /* bool */
extern const struct brg_option_type brg_policy_option;  /* struct brg_policy_choice */
extern const struct brg_option_type brg_profile_option; /* struct brg_option_value */
extern const struct brg_option_type brg_plan_option;    /* a pointer, NULL for `auto` */
