/* The one table of options: it parses them, reads them back and describes them. */
#pragma once

#include <brigade/heap.h>
#include <brigade/policy.h>

/* Zero stands for `auto` until the heap resolves it. */
struct brg_options {
  const struct brg_plan *plan;
  uint64_t heap_min, heap_max, heap_soft_max;
  uint64_t space_overhead, leaf_weight, shrink_step, min_free;
  uint64_t pause_goal_ns, stall_warning_ns;
  uint64_t collect_every;
  uint64_t workers;
  struct brg_policy_choice policy;
  struct brg_option_value profile; /* a path, or empty */
  uint64_t profile_interval;
  bool profile_exact;
  bool verify, move_everything, log, trace;
};

/* The table's initial values, then the spec's defaults, the environment, and the spec's options. */
enum brg_status brg_options_read(struct brg_options *options, const struct brg_heap_spec *spec,
                                 struct brg_error *error);

enum brg_status brg_options_print(const struct brg_options *options, const char *name,
                                  struct brg_option_value *value, struct brg_error *error);
