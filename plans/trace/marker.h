/* One packet's part in a trace. It marks from a private stack, and turns part of that into a packet
 * only when the stack is full or another worker could use it. With no page to put that part in, it
 * dirties the objects' cards instead and finds them again there, so a trace always completes. */
#pragma once

#include "plans/trace/chunks.h"

enum {
  BRG_MARK_STACK_OBJECTS = 2048,
  BRG_BATCH_REFS = 256,
  BRG_MAX_DEFERRED = 3 * BRG_BATCH_REFS, /* a scan may overshoot */
};

/* How the trace loop goes about its work. */
enum brg_gait {
  BRG_DEPTH_FIRST,   /* objects lie in long runs: only far references are deferred */
  BRG_IN_BATCHES,    /* they are scattered: all are */
  BRG_ALONG_A_CHAIN, /* each leads to just one other, so there is nothing to overlap: only leaves
                        are */
};

struct brg_marker {
  _Alignas(BRG_CACHE_LINE) struct brg_tracer tracer; /* first, so that a visitor leads here */
  struct brg_trace *trace;
  struct brg_worker *worker;             /* NULL while it is not in use */
  struct brg_copy_context *copy_context; /* once leased */
  struct brg_extent remembered;          /* the large object being scanned for its dirty cards */
  struct brg_ephemeron_lists ephemerons;
  bool overflowed;
  bool has_shared; /* at another worker's wish, so it takes nothing back */

  /* For gait.c. */
  enum brg_gait gait;
  size_t scanned;     /* since it was last steered */
  size_t credit, run; /* depth first */
  size_t batches;     /* since it began to go in batches */
  size_t settled; /* the depth when it last looked; outside the loop, never more than the depth */

  brg_ref below_stack[BRG_LOOKAHEAD]; /* what the loop's lookahead reads past the bottom */
  brg_ref stack[BRG_MARK_STACK_OBJECTS];
  uintptr_t deferred[BRG_MAX_DEFERRED];
  size_t copied_words; /* how far it has come with its partner's marks; lasts from use to use */
};

static inline size_t brg_marker_depth(const struct brg_marker *marker) {
  return (size_t)(marker->tracer.visitor.top - marker->stack);
}

static inline size_t brg_marker_deferred(const struct brg_marker *marker) {
  return (size_t)(marker->tracer.visitor.deferred - marker->deferred);
}

static inline size_t brg_marker_queued(const struct brg_marker *marker) {
  return brg_marker_depth(marker) + brg_marker_deferred(marker);
}

/* Is told of slots in place of a marker, and returns what each is to hold. */
struct brg_observer {
  brg_ref (*observe)(struct brg_observer *observer, const void *slot, brg_ref object);
  struct brg_trace *trace;
  struct brg_visitor *ephemerons_to; /* without this, it is told of them as of two slots */
  struct brg_tracer tracer;
};

/* Its batch is always full, so every visit reaches the observer. */
static inline struct brg_visitor *brg_observer_visitor(struct brg_observer *observer) {
  observer->tracer.observer = observer;
  observer->tracer.visitor = (struct brg_visitor){.defers_all = true, .tracer = &observer->tracer};
  return &observer->tracer.visitor;
}

static inline struct brg_marker *brg_marker_of(const struct brg_visitor *visitor) {
  return (struct brg_marker *)visitor->tracer;
}

static inline struct brg_trace *brg_visitor_trace(const struct brg_visitor *visitor) {
  const struct brg_observer *observer = visitor->tracer->observer;
  return observer ? observer->trace : brg_marker_of(visitor)->trace;
}

/* Scans the objects of the chunk in its first word, and all that they reach. */
extern const struct brg_packet_kind brg_mark_chunk;

/* One for each seat, since the thread that collects may be on a coroutine's small stack. */
enum brg_status brg_markers_create(struct brg_trace *trace, unsigned seats,
                                   struct brg_error *error);
void brg_markers_destroy(struct brg_trace *trace);

/* The seat's marker, made new. Functions here take its own visitor, never the trace loop's copy. */
struct brg_marker *brg_marker_begin(struct brg_worker *worker);

/* Queues a marked object for scanning. */
void brg_marker_push(struct brg_visitor *visitor, brg_ref object);

/* Marks all that has been deferred. */
void brg_marker_catch_up(struct brg_marker *marker);

/* Puts its worker's newest packet on its stack, which has room, if that is a chunk. */
void brg_marker_take_back(struct brg_marker *marker);

/* As brg_spawn. Marking is shared from then on, since another worker may take the packet. */
bool brg_marker_spawn(struct brg_visitor *visitor, const struct brg_packet *packet);

/* As brg_range_next, with the same care. */
bool brg_marker_next(struct brg_marker *marker, struct brg_packet *packet, uintptr_t step,
                     struct brg_range *piece);

/* Scans what is queued until that is less than a batch's worth. */
void brg_marker_make_room(struct brg_marker *marker);

/* Each of these ends a marker's use: the first scans what is queued, the second leaves it to
 * packets. */
void brg_marker_finish(struct brg_marker *marker);
void brg_marker_hand_over(struct brg_marker *marker);

/* The trace loop around the binding's `scan` pointer. */
void brg_trace_loop_indirect(struct brg_tracer *tracer);
