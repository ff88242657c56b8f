#include "plans/trace/marker.h"

#include <string.h>

#include "plans/trace/cards.h"

static bool marks_are_shared(const struct brg_marker *marker) {
  return marker->trace->phase == BRG_BACKGROUND || !brg_worker_is_alone(marker->worker);
}

struct brg_visitor *brg_marker_begin(struct brg_marker *marker, struct brg_worker *worker) {
  struct brg_trace *trace = brg_trace_of(worker);
  const struct brg_arena *arena = &trace->space->arena;
  memset(marker, 0, offsetof(struct brg_marker, stack));
  marker->trace = trace;
  marker->worker = worker;
  marker->tracer.bottom = marker->stack;
  marker->tracer.visitor = (struct brg_visitor){
      .base = (uintptr_t)arena->base,
      .span = arena->span,
      .routes = arena->routes,
      .marks = trace->marks,
      .top = marker->stack,
      .end = marker->stack + BRG_MARK_STACK_OBJECTS,
      .scanned_duty = trace->phase == BRG_BACKGROUND ? BRG_SCAN_UNLESS_NEW : BRG_SCAN_IT,
      .shared = marks_are_shared(marker),
      .tracer = &marker->tracer,
      .held_index = BRG_NO_WORD,
      .objects = arena->marks,
      .shapes = arena->shapes,
  };
  return &marker->tracer.visitor;
}

static size_t depth(const struct brg_visitor *visitor) {
  return (size_t)(visitor->top - visitor->tracer->bottom);
}

static size_t prefetching(const struct brg_tracer *tracer) {
  return tracer->ring_in - tracer->ring_out;
}

static size_t queued(const struct brg_marker *marker) {
  return depth(&marker->tracer.visitor) + prefetching(&marker->tracer) + marker->tracer.delayed_in -
         marker->tracer.delayed_out;
}

bool brg_marker_spawn(struct brg_visitor *visitor, const struct brg_packet *packet) {
  struct brg_worker *worker = brg_marker_of(visitor)->worker;
  brg_write_back_marks(visitor);
  bool spawned = brg_spawn(worker, packet);
  visitor->shared = marks_are_shared(brg_marker_of(visitor));
  return spawned;
}

bool brg_marker_next(struct brg_marker *marker, struct brg_packet *packet, uintptr_t step,
                     struct brg_range *piece) {
  brg_write_back_marks(&marker->tracer.visitor);
  bool more = brg_range_next(marker->worker, packet, step, piece);
  marker->tracer.visitor.shared = marks_are_shared(marker);
  return more;
}

static void mark_chunk(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_chunk *chunk = packet->words[0].pointer;
  struct brg_marker marker;
  struct brg_visitor *visitor = brg_marker_begin(&marker, worker);
  memcpy(visitor->top, chunk->objects, chunk->count * sizeof(brg_ref));
  visitor->top += chunk->count;
  brg_chunk_give_back(marker.trace, chunk);
  brg_marker_finish(&marker);
}

const struct brg_packet_kind brg_mark_chunk = {"mark", mark_chunk};

static void drop_oldest(struct brg_visitor *visitor, size_t count) {
  brg_ref *bottom = visitor->tracer->bottom;
  memmove(bottom, bottom + count, (depth(visitor) - count) * sizeof(brg_ref));
  visitor->top -= count;
}

/* Makes a packet of the oldest objects of the stack and the newest of the ring. Oldest, since those
 * lead to the most work; newest, since those have not been fetched yet. */
static bool give_away(struct brg_visitor *visitor, size_t from_stack, size_t from_ring) {
  struct brg_tracer *tracer = visitor->tracer;
  struct brg_trace *trace = brg_marker_of(visitor)->trace;
  struct brg_chunk *chunk = brg_chunk_take(trace);
  if (!chunk) return false;
  from_stack = brg_min(from_stack, BRG_CHUNK_OBJECTS - from_ring);
  memcpy(chunk->objects, tracer->bottom, from_stack * sizeof(brg_ref));
  for (size_t i = 0; i < from_ring; i++)
    chunk->objects[from_stack + i] = tracer->ring[(tracer->ring_in - 1 - i) % BRG_PREFETCH_DEPTH];
  chunk->count = from_stack + from_ring;
  if (trace->phase == BRG_SNAPSHOT) {
    brg_chunk_postpone(trace, chunk);
  } else if (!brg_marker_spawn(visitor,
                               &(struct brg_packet){&brg_mark_chunk, {{.pointer = chunk}}})) {
    brg_chunk_give_back(trace, chunk);
    return false;
  }
  drop_oldest(visitor, from_stack);
  tracer->ring_in -= from_ring;
  return true;
}

/* So that all of the marker's work is in objects that it could give away. */
static void mark_delayed(struct brg_visitor *visitor) {
  while (visitor->top != visitor->end && brg_mark_delayed(visitor)) {
  }
  brg_write_back_marks(visitor);
}

static bool give_away_all(struct brg_marker *marker) {
  struct brg_visitor *visitor = &marker->tracer.visitor;
  for (mark_delayed(visitor); queued(marker) > 0; mark_delayed(visitor))
    if (!give_away(visitor, depth(visitor), prefetching(&marker->tracer))) return false;
  return true;
}

static void give_away_half(struct brg_marker *marker) {
  struct brg_visitor *visitor = &marker->tracer.visitor;
  mark_delayed(visitor);
  size_t half = queued(marker) / 2, from_ring = prefetching(&marker->tracer) / 2;
  if (half > 0) give_away(visitor, brg_min(half - from_ring, depth(visitor)), from_ring);
}

/* Moves the stack's oldest objects onto their cards. */
static void overflow(struct brg_visitor *visitor, size_t count) {
  struct brg_marker *marker = brg_marker_of(visitor);
  for (size_t i = 0; i < count; i++)
    brg_cards_dirty_object(&marker->trace->space->arena, marker->stack[i]);
  drop_oldest(visitor, count);
  /* While mutators run, a marked cell may still be unused, so cards wait for the last pause. */
  marker->overflowed = marker->trace->phase == BRG_IN_PAUSE;
}

void brg_marker_push(struct brg_visitor *visitor, brg_ref object) {
  brg_write_back_marks(visitor); /* an object is found on its card by its mark */
  if (visitor->top == visitor->end && !give_away(visitor, BRG_CHUNK_OBJECTS, 0))
    overflow(visitor, BRG_CHUNK_OBJECTS);
  *visitor->top++ = object;
}

/* Empties the queues without scanning. */
static void put_aside(struct brg_marker *marker) {
  struct brg_tracer *tracer = &marker->tracer;
  while (!give_away_all(marker)) {
    overflow(&tracer->visitor, depth(&tracer->visitor));
    while (prefetching(tracer) > 0)
      *tracer->visitor.top++ = tracer->ring[tracer->ring_out++ % BRG_PREFETCH_DEPTH];
  }
}

/* Counts a turn of the trace loop in the background, and returns whether a mutator has asked for
 * work: one that owes some cannot wait for it, so it leaves word. The swap orders nothing. */
static bool note_progress(struct brg_trace *trace) {
  if (trace->phase != BRG_BACKGROUND) return false;
  brg_add_relaxed(&trace->progress, 1);
  return brg_load_relaxed(&trace->work_wanted) && brg_swap_acq_rel(&trace->work_wanted, false);
}

static void drain(struct brg_marker *marker) {
  struct brg_visitor *visitor = &marker->tracer.visitor;
  if (marker->trace->phase == BRG_SNAPSHOT) put_aside(marker);
  for (;;) {
    if (marker->ephemerons.woken) brg_ephemerons_follow_woken(marker);
    brg_write_back_marks(visitor);
    if (queued(marker) == 0 && !marker->ephemerons.woken) return;
    marker->trace->binding->trace_loop(&marker->tracer);
    bool wanted = note_progress(marker->trace);
    if (queued(marker) == 0) continue;
    enum brg_advice advice = brg_worker_advice(marker->worker, queued(marker) > 1);
    if (advice == BRG_YIELD)
      put_aside(marker);
    else if (advice == BRG_SHARE || wanted)
      give_away_half(marker);
    visitor->shared = marks_are_shared(marker);
  }
}

void brg_marker_make_room(struct brg_marker *marker) {
  if (depth(&marker->tracer.visitor) >= BRG_MARK_STACK_OBJECTS / 4) drain(marker);
}

void brg_marker_finish(struct brg_marker *marker) {
  drain(marker);
  while (marker->overflowed) {
    marker->overflowed = false;
    struct brg_space *space = marker->trace->space;
    brg_lock(&space->lock);
    size_t words = brg_space_block_words(space);
    brg_unlock(&space->lock);
    for (size_t word = 0; word < words; word++) brg_cards_scan(marker, word);
    drain(marker);
  }
  brg_ephemerons_hand_in(marker);
}

void brg_marker_hand_over(struct brg_marker *marker) {
  /* Overflowed objects are this marker's to find again, whatever becomes of the rest. */
  give_away_all(marker);
  brg_marker_finish(marker);
}
