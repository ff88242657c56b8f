/* The course of a collection, and what a client may say about when they happen. */
#pragma once

#include <brigade/mutator.h>
#include <sched.h>
#include <stdatomic.h>

#include "bindings/libgc/abi.h"
#include "bindings/libgc/threads.h"

void collection_start(void);

/* The binding's interrupt, before_trace and after_resume. */
void collection_begin(struct brg_mutator *requester);
void collection_stopped(struct brg_mutator *requester);
void collection_end(struct brg_mutator *requester);

/* For a busy thread: passes on the heap sizes that the client has set. */
void collection_apply_bounds(void);

/* Whether the library has been told that GC_dont_gc is set. It changes under the tables' lock. */
extern atomic_bool collection_is_held;
void collection_update_hold(void);

/* A client may assign the variable, so this comes before each call that could collect. */
static inline void collection_follow_dont_gc(void) {
  if (BRG_UNLIKELY((GC_dont_gc != 0) != collection_is_held)) collection_update_hold();
}

/* libgc holds its lock until the listener has heard of the end, so that threads which have resumed
 * soon wait. Otherwise they would keep the collecting thread from the CPU, and the news would be
 * late. The flag orders nothing. A busy thread never waits: it may be the one that collects. */
extern atomic_bool collection_is_ending;

static inline void collection_await_end(void) {
  while (BRG_UNLIKELY(collection_is_ending) && busy_depth() == 0) sched_yield();
}

/* What the client has had the heap grow to. */
size_t collection_least_heap_bytes(void);
