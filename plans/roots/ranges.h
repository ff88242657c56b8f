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
void brg_root_ranges_visit_precise(struct brg_root_ranges *ranges, struct brg_visitor *visitor);
void brg_root_ranges_visit_ambiguous(struct brg_root_ranges *ranges, struct brg_visitor *visitor);
