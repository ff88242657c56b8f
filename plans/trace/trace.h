/* What the workers of one trace share. */
#pragma once

#include <brigade/binding.h>
#include <brigade/scheduler.h>

#include "plans/spaces/space.h"

struct brg_trace {
  /* Fixed at creation. */
  struct brg_space *space;
  const struct brg_binding *binding;
  struct brg_context_set *copy_contexts;

  /* Set before each trace. */
  bool full;
  uint64_t *marks;     /* where it marks */
  uint64_t *forwarded; /* the other bitmap; see spaces/condemn.h */

  /* Pages that hold parts of mark stacks; under the space's lock. */
  struct brg_chunk *free_chunks;
  struct brg_block *chunk_blocks;

  /* Relaxed: read once the trace has ended. */
  _Atomic uint64_t moved_bytes, dirty_cards;
};

/* A heap's schedule has the heap for its owner, and the trace is the heap's first member. */
static inline struct brg_trace *brg_trace_of(const struct brg_worker *worker) {
  return brg_worker_owner(worker);
}

static inline void brg_trace_begin(struct brg_trace *trace, bool full) {
  struct brg_arena *arena = &trace->space->arena;
  trace->full = full;
  trace->marks = full ? arena->spare_marks : arena->marks;
  trace->forwarded = full ? arena->marks : arena->spare_marks;
  brg_store_relaxed(&trace->moved_bytes, 0);
  brg_store_relaxed(&trace->dirty_cards, 0);
}

/* For a packet over a range of a per-block bitmap's words: drops the clear words at its start, and
 * returns whether any remain. */
static inline bool brg_skip_clear_words(const _Atomic uint64_t *bits, struct brg_packet *packet) {
  uintptr_t *word = &packet->words[0].number;
  /* Relaxed: these bits were set before the packet's bucket opened. */
  while (*word < packet->words[1].number && !brg_load_relaxed(&bits[*word])) ++*word;
  return *word < packet->words[1].number;
}
