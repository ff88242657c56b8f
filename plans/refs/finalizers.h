/* Finalizers. Records [0, due) await a mutator, and are roots; the rest are of objects that the
 * last collection found reachable. */
#pragma once

#include "plans/refs/records.h"

enum brg_finalize_step {
  BRG_FIND_DEAD,
  BRG_TRACE_ORDERED,
  BRG_FIND_STILL_DEAD,
  BRG_REVIVE,
  BRG_QUEUE,
  BRG_FINALIZED
};

struct brg_finalizers {
  struct brg_records records;
  _Atomic size_t due;          /* relaxed: written under the lock, or in a pause */
  enum brg_finalize_step step; /* of this collection */
};

/* For running mutators. The first fails if the system refuses memory, the second if none is due. */
bool brg_finalizers_add(struct brg_finalizers *finalizers, brg_ref ref,
                        struct brg_finalizer finalizer);
bool brg_finalizers_take_due(struct brg_finalizers *finalizers, struct brg_record *record);

void brg_finalizers_visit_due(struct brg_finalizers *finalizers, struct brg_visitor *visitor);

/* A step for a sentinel, to be taken when marking has reached its fixpoint. Returns whether it has
 * spawned work, and so must be called again. */
bool brg_finalizers_advance(struct brg_worker *worker, struct brg_finalizers *finalizers);
