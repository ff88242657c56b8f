/* What the workers of one trace share. */
#pragma once

#include <brigade/binding.h>
#include <brigade/scheduler.h>

#include "plans/spaces/space.h"
#include "plans/trace/ephemerons.h"

enum brg_phase {
  BRG_IN_PAUSE,
  BRG_SNAPSHOT,   /* a pause in which roots are marked, and their scanning is postponed */
  BRG_BACKGROUND, /* beside the mutators */
};

struct brg_trace {
  /* Fixed at creation. */
  struct brg_space *space;
  const struct brg_binding *binding;
  struct brg_context_set *copy_contexts;
  struct brg_marker *markers;
  unsigned seats;

  /* Set in pauses, between rounds. */
  enum brg_phase phase;
  bool full;
  bool moving;         /* blocks have been condemned */
  uint64_t *marks;     /* where it marks */
  uint64_t *forwarded; /* the other bitmap; see spaces/condemn.h */
  size_t extent;       /* the offset below which objects lay when it began */

  /* Where two workers write one bitmap, each mark costs an atomic write and often a cache miss. So
   * in a paired trace the second seat has its own, and a mark in either counts. */
  uint64_t *_Atomic second_marks; /* NULL until that seat has marked */

  /* Pages that hold parts of mark stacks; under the space's lock. */
  struct brg_chunk *free_chunks, *postponed_chunks;
  struct brg_block *chunk_blocks;

  /* Under the same lock: what has moved out of old blocks, which a census takes for young. */
  struct brg_tally moved_old;

  /* Relaxed: read once the trace has ended. */
  _Atomic uint64_t moved_bytes, dirty_cards;
  _Atomic uint64_t outside_bytes; /* of long arrays outside the heap, such as roots and stacks */

  /* Relaxed: hints, in the background. */
  _Atomic uint64_t progress; /* turns of the trace loop */
  _Atomic bool work_wanted;  /* by a mutator that owes some */

  struct brg_ephemeron_tables ephemerons;
};

/* A heap's schedule has the heap for its owner, and the trace is the heap's first member. */
static inline struct brg_trace *brg_trace_of(const struct brg_worker *worker) {
  return brg_worker_owner(worker);
}

static inline void brg_trace_begin(struct brg_trace *trace, bool full) {
  struct brg_arena *arena = &trace->space->arena;
  trace->full = full;
  trace->moving = false;
  trace->extent = trace->space->pages.frontier * BRG_PAGE_BYTES;
  brg_store_relaxed(&trace->second_marks, NULL);
  trace->moved_old = (struct brg_tally){0};
  trace->marks = full ? arena->spare_marks : arena->marks;
  trace->forwarded = full ? arena->marks : arena->spare_marks;
  brg_store_relaxed(&trace->moved_bytes, 0);
  brg_store_relaxed(&trace->dirty_cards, 0);
  brg_store_relaxed(&trace->outside_bytes, 0);
  brg_store_relaxed(&trace->progress, 0);
}

/* Not while objects move, since a mark is then also a claim to move one. */
static inline bool brg_trace_is_paired(const struct brg_trace *trace) {
  return trace->full && !trace->moving && trace->space->arena.has_second_marks;
}

/* The word of marks around an offset. Pairs with brg_add_marks: a copy is seen whole. Nothing
 * moves in a paired trace, so the second word is relaxed. */
static inline uint64_t brg_trace_marks_at(const struct brg_trace *trace, size_t offset) {
  const uint64_t *second = brg_load_relaxed(&trace->second_marks);
  size_t word = offset / BRG_MARK_WORD_BYTES;
  return __atomic_load_n(&trace->marks[word], __ATOMIC_ACQUIRE) |
         (second ? __atomic_load_n(&second[word], __ATOMIC_RELAXED) : 0);
}

static inline bool brg_trace_has_marked(const struct brg_trace *trace, size_t offset) {
  return brg_trace_marks_at(trace, offset) & brg_bit(offset / BRG_GRANULE);
}

/* Where the object is now, or NULL if the trace has not reached it. */
brg_ref brg_trace_survivor(const struct brg_trace *trace, brg_ref object);

/* For a packet over a range of a per-block bitmap's words: drops the clear words at its start, and
 * returns whether any remain. */
static inline bool brg_skip_clear_words(const _Atomic uint64_t *bits, struct brg_packet *packet) {
  uintptr_t *word = &packet->words[0].number;
  /* Relaxed: these bits were set before the packet's bucket opened. */
  while (*word < packet->words[1].number && !brg_load_relaxed(&bits[*word])) ++*word;
  return *word < packet->words[1].number;
}

/* For a bucket's start or sentinel packet. Its worker's deque has room for these few, so the spawn
 * needs no memory. */
static inline void brg_spawn_few(struct brg_worker *worker, const struct brg_packet *packet) {
  if (!brg_spawn(worker, packet)) brg_broken("trace.deque-has-room");
}
