#include "plans/trace/marker.h"

#include <string.h>

#include "plans/trace/batch.h"
#include "plans/trace/cards.h"
#include "plans/trace/gait.h"
#include "scheduler/worker.h"

/* Chooses how to mark beside the workers that may be running. Relaxed: to overlook the partner's
 * marks only repeats its work. */
static void notice_others(struct brg_visitor *visitor) {
  const struct brg_marker *marker = brg_marker_of(visitor);
  const struct brg_trace *trace = marker->trace;
  if (!brg_trace_is_paired(trace))
    visitor->shared = trace->phase == BRG_BACKGROUND || !brg_worker_is_alone(marker->worker);
  else if (visitor->marks != trace->marks)
    visitor->partners_marks = trace->marks;
  else
    visitor->partners_marks = brg_load_relaxed(&trace->second_marks);
}

static uint64_t *marks_for(struct brg_trace *trace, const struct brg_worker *worker) {
  if (!brg_trace_is_paired(trace) || worker->seat == 0) return trace->marks;
  uint64_t *marks = trace->space->arena.second_marks;
  /* Relaxed: whatever shows another worker an object marked there comes later, and orders this. */
  if (!brg_load_relaxed(&trace->second_marks)) brg_store_relaxed(&trace->second_marks, marks);
  return marks;
}

enum brg_status brg_markers_create(struct brg_trace *trace, unsigned seats,
                                   struct brg_error *error) {
  trace->markers = brg_map(seats * sizeof *trace->markers);
  trace->seats = seats;
  return trace->markers
             ? BRG_OK
             : brg_fail(error, BRG_NO_MEMORY, "cannot map the mark stacks of %u workers", seats);
}

void brg_markers_destroy(struct brg_trace *trace) {
  brg_unmap(trace->markers, trace->seats * sizeof *trace->markers);
}

struct brg_marker *brg_marker_begin(struct brg_worker *worker) {
  struct brg_trace *trace = brg_trace_of(worker);
  struct brg_marker *marker = &trace->markers[worker->seat];
  BRG_CHECK("trace.one-marker-at-a-time", !marker->worker);
  const struct brg_arena *arena = &trace->space->arena;
  bool ambiguous = trace->space->lists_new;
  memset(marker, 0, offsetof(struct brg_marker, below_stack));
  marker->trace = trace;
  marker->worker = worker;
  marker->tracer.batch_end = marker->deferred + BRG_BATCH_REFS;
  marker->tracer.visitor = (struct brg_visitor){
      .base = (uintptr_t)arena->base,
      .span = ambiguous ? trace->extent : arena->span,
      .routes = arena->routes,
      .shapes = arena->shapes,
      .tracer = &marker->tracer,
      .top = marker->stack,
      .end = marker->stack + BRG_MARK_STACK_OBJECTS,
      .deferred = marker->deferred,
      .deferred_end = marker->deferred + BRG_MAX_DEFERRED,
      .defers_all = true,
      .marks = marks_for(trace, worker),
      .objects = ambiguous ? arena->marks : NULL,
      .moving = trace->moving,
      .held_index = BRG_NO_WORD,
      .scanned_duty = trace->phase == BRG_BACKGROUND ? BRG_SCAN_UNLESS_NEW : BRG_SCAN_IT,
  };
  notice_others(&marker->tracer.visitor);
  brg_gait_begin(marker);
  return marker;
}

bool brg_marker_spawn(struct brg_visitor *visitor, const struct brg_packet *packet) {
  struct brg_worker *worker = brg_marker_of(visitor)->worker;
  brg_write_back_marks(visitor);
  bool spawned = brg_spawn(worker, packet);
  notice_others(visitor);
  return spawned;
}

bool brg_marker_next(struct brg_marker *marker, struct brg_packet *packet, uintptr_t step,
                     struct brg_range *piece) {
  brg_write_back_marks(&marker->tracer.visitor);
  bool more = brg_range_next(marker->worker, packet, step, piece);
  notice_others(&marker->tracer.visitor);
  return more;
}

static void unpack(struct brg_marker *marker, const struct brg_packet *packet) {
  struct brg_chunk *chunk = packet->words[0].pointer;
  memcpy(marker->tracer.visitor.top, chunk->objects, chunk->count * sizeof(brg_ref));
  marker->tracer.visitor.top += chunk->count;
  brg_chunk_give_back(marker->trace, chunk);
  brg_steer(marker);
}

static void mark_chunk(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_marker *marker = brg_marker_begin(worker);
  unpack(marker, packet);
  brg_marker_finish(marker);
}

const struct brg_packet_kind brg_mark_chunk = {"mark", mark_chunk};

void brg_marker_take_back(struct brg_marker *marker) {
  struct brg_packet packet;
  if (!marker->has_shared && brg_worker_take_back(marker->worker, &brg_mark_chunk, &packet))
    unpack(marker, &packet);
}

static void drop_oldest(struct brg_marker *marker, size_t count) {
  struct brg_visitor *visitor = &marker->tracer.visitor;
  brg_ref *bottom = marker->stack;
  memmove(bottom, bottom + count, (brg_marker_depth(marker) - count) * sizeof(brg_ref));
  visitor->top -= count;
  marker->settled = brg_saturating_sub(marker->settled, count);
}

/* Makes a packet of the oldest objects of the stack, since those lead to the most work. */
static bool give_away(struct brg_marker *marker, size_t count) {
  struct brg_trace *trace = marker->trace;
  struct brg_chunk *chunk = brg_chunk_take(trace);
  if (!chunk) return false;
  chunk->count = count = brg_min(count, BRG_CHUNK_OBJECTS);
  memcpy(chunk->objects, marker->stack, count * sizeof(brg_ref));
  if (trace->phase == BRG_SNAPSHOT) {
    brg_chunk_postpone(trace, chunk);
  } else if (!brg_marker_spawn(&marker->tracer.visitor,
                               &(struct brg_packet){&brg_mark_chunk, {{.pointer = chunk}}})) {
    brg_chunk_give_back(trace, chunk);
    return false;
  }
  drop_oldest(marker, count);
  return true;
}

static bool give_away_all(struct brg_marker *marker) {
  brg_marker_catch_up(marker);
  while (brg_marker_depth(marker) > 0)
    if (!give_away(marker, brg_marker_depth(marker))) return false;
  return true;
}

/* A shallow stack is a path through a tree, whose oldest object leads to half of the work. */
static void give_away_half(struct brg_marker *marker) {
  enum { SHALLOW = 24 };
  brg_marker_catch_up(marker);
  size_t depth = brg_marker_depth(marker);
  if (depth > 1) marker->has_shared |= give_away(marker, depth < SHALLOW ? 1 : depth / 2);
}

/* Moves the stack's oldest objects onto their cards. */
static void overflow(struct brg_marker *marker, size_t count) {
  for (size_t i = 0; i < count; i++)
    brg_cards_dirty_object(&marker->trace->space->arena, marker->stack[i]);
  drop_oldest(marker, count);
  /* While mutators run, a marked cell may still be unused, so cards wait for the last pause. */
  marker->overflowed = marker->trace->phase == BRG_IN_PAUSE;
}

static void reserve(struct brg_marker *marker, size_t count) {
  struct brg_visitor *visitor = &marker->tracer.visitor;
  brg_write_back_marks(visitor); /* an object is found on its card by its mark */
  while ((size_t)(visitor->end - visitor->top) < count)
    if (!give_away(marker, BRG_CHUNK_OBJECTS)) overflow(marker, BRG_CHUNK_OBJECTS);
}

void brg_marker_push(struct brg_visitor *visitor, brg_ref object) {
  reserve(brg_marker_of(visitor), 1);
  *visitor->top++ = object;
}

void brg_marker_catch_up(struct brg_marker *marker) {
  marker->settled =
      brg_min(marker->settled, brg_marker_depth(marker)); /* the loop may be running */
  reserve(marker, brg_marker_deferred(marker));
  brg_batch_mark(marker);
  brg_steer(marker);
}

/* Empties the queues without scanning. */
static void put_aside(struct brg_marker *marker) {
  if (!give_away_all(marker)) overflow(marker, brg_marker_depth(marker));
}

/* Counts a turn of the trace loop in the background, and returns whether a mutator has asked for
 * work: one that owes some cannot wait for it, so it leaves word. The swap orders nothing. */
static bool note_progress(struct brg_trace *trace) {
  if (trace->phase != BRG_BACKGROUND) return false;
  brg_add_relaxed(&trace->progress, 1);
  return brg_load_relaxed(&trace->work_wanted) && brg_swap_acq_rel(&trace->work_wanted, false);
}

static void drain(struct brg_marker *marker, bool more_to_come) {
  struct brg_visitor *visitor = &marker->tracer.visitor;
  if (marker->trace->phase == BRG_SNAPSHOT) put_aside(marker);
  for (;;) {
    if (marker->ephemerons.woken) brg_ephemerons_follow_woken(marker);
    brg_write_back_marks(visitor);
    if (!brg_wants_turn(marker, more_to_come) && !marker->ephemerons.woken) return;
    brg_take_turn(marker, more_to_come);
    bool wanted = note_progress(marker->trace);
    if (!brg_wants_turn(marker, more_to_come)) continue;
    enum brg_advice advice = brg_worker_advice(marker->worker, brg_marker_queued(marker) > 1);
    if (advice == BRG_YIELD)
      put_aside(marker);
    else if (advice == BRG_SHARE || wanted)
      give_away_half(marker);
    notice_others(visitor);
  }
}

void brg_marker_make_room(struct brg_marker *marker) {
  if (brg_marker_queued(marker) >= BRG_BATCH_REFS) drain(marker, true);
}

void brg_marker_finish(struct brg_marker *marker) {
  drain(marker, false);
  while (marker->overflowed) {
    marker->overflowed = false;
    struct brg_space *space = marker->trace->space;
    brg_lock(&space->lock);
    size_t words = brg_space_block_words(space);
    brg_unlock(&space->lock);
    for (size_t word = 0; word < words; word++) brg_cards_scan(marker, word);
    drain(marker, false);
  }
  brg_ephemerons_hand_in(marker);
  marker->worker = NULL;
}

void brg_marker_hand_over(struct brg_marker *marker) {
  /* Overflowed objects are this marker's to find again, whatever becomes of the rest. */
  give_away_all(marker);
  brg_marker_finish(marker);
}
