/* Memory outside the heap that holds roots: arrays, and stacks. Running mutators hold the lock. */
#pragma once

#include <brigade/roots.h>
#include <urcu/list.h>

#include "plans/roots/stack.h"
#include "scheduler/lock.h"

struct brg_root_ranges {
  struct brg_lock lock;
  struct cds_list_head precise, ambiguous, stacks;
};

void brg_root_ranges_init(struct brg_root_ranges *ranges);
void brg_root_ranges_destroy(struct brg_root_ranges *ranges);

/* Adding gives NULL if the system refuses memory. Removing NULL does nothing. */
struct brg_root_range *brg_root_ranges_add(struct brg_root_ranges *ranges, void *first,
                                           size_t count, const struct brg_element *element);
void brg_root_ranges_remove(struct brg_root_ranges *ranges, struct brg_root_range *range);
struct brg_stack *brg_root_ranges_add_stack(struct brg_root_ranges *ranges, void *low,
                                            size_t bytes);
void brg_root_ranges_remove_stack(struct brg_root_ranges *ranges, struct brg_stack *stack);

void brg_root_ranges_visit_precise(struct brg_root_ranges *ranges, struct brg_visitor *visitor);
void brg_root_ranges_visit_ambiguous(struct brg_root_ranges *ranges, struct brg_visitor *visitor);
