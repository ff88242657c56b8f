#include "plans/heap/cycle.h"

#include "plans/heap/collection.h"
#include "plans/heap/roots.h"
#include "plans/trace/marker.h"
#include "plans/trace/shade.h"
#include "scheduler/schedule.h"

enum { DEFAULT_PAUSE_GOAL_NS = 2000000, SLICES_PER_GOAL = 8 };

/* Between slices a mutator runs for this part of one, unless the budget has been used up. */
enum { RESTS_PER_SLICE = 2 };

/* Once it has, one slice pays for at most this much. */
enum { BYTES_PER_SLICE = 256 << 10 };

/* A first cycle has no other to go by: one turn of the trace loop scans about this much. */
enum { BYTES_PER_TURN = 64 << 10 };

static void snapshot(struct brg_worker *worker, struct brg_packet *packet) {
  if (brg_trace_of(worker)->phase == BRG_SNAPSHOT) brg_roots_scan(worker, packet);
}

static void spawn_postponed(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  for (struct brg_chunk *chunk = brg_chunks_take_postponed(brg_trace_of(worker)), *next; chunk;
       chunk = next) {
    next = chunk->next;
    struct brg_packet mark = {&brg_mark_chunk, {{.pointer = chunk}}};
    if (!brg_spawn(worker, &mark)) brg_mark_chunk.run(worker, &mark);
  }
}

static void enter_background(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  brg_trace_of(worker)->phase = BRG_BACKGROUND;
}

enum brg_status brg_cycle_declare(struct brg_heap *heap, struct brg_error *error) {
  static const struct brg_packet_kind roots = {"roots", snapshot},
                                      entering = {"end snapshot", enter_background},
                                      postponed = {"postponed", spawn_postponed};
  struct brg_cycle *cycle = &heap->cycle;
  if (!heap->options.plan->concurrent || heap->options.move_everything) return BRG_OK;
  cycle->slice_ns =
      (heap->options.pause_goal_ns ? heap->options.pause_goal_ns : DEFAULT_PAUSE_GOAL_NS) /
      SLICES_PER_GOAL;
  cycle->schedule = brg_schedule_create(
      heap->pool, &(struct brg_schedule_spec){.owner = heap, .runs_in_pauses = true}, error);
  if (!cycle->schedule) return error->status;
  cycle->schedule->source = heap->world.source;
  struct brg_bucket_spec first = {.name = "snapshot", .start = {&roots}, .sentinel = {&entering}};
  struct brg_bucket_spec second = {.name = "background",
                                   .after = brg_bucket_create(cycle->schedule, &first, error),
                                   .sentinel = {&postponed},
                                   .concurrent = true};
  return second.after && brg_bucket_create(cycle->schedule, &second, error) ? BRG_OK
                                                                            : error->status;
}

/* A round of the cycle's schedule is open from here until brg_cycle_catch_up closes it. */
static void open_round(struct brg_cycle *cycle) {
  brg_schedule_expect(cycle->schedule, 0);
  brg_schedule_run(cycle->schedule);
}

void brg_cycle_begin(struct brg_member *requester) {
  struct brg_heap *heap = requester->heap;
  struct brg_cycle *cycle = &heap->cycle;
  struct brg_collection collection = {.full = true};
  brg_collection_prepare(requester, &collection);
  BRG_PROBE(marking_begin, heap->world.source, collection.number);
  brg_lock(&heap->space.lock);
  cycle->owed_before = brg_pacer_owed(&heap->pacer);
  cycle->allocated_before = heap->stats.allocated_bytes;
  brg_unlock(&heap->space.lock);
  if (!cycle->expected_progress) cycle->expected_progress = collection.used_before / BYTES_PER_TURN;
  cycle->marking = true;
  heap->trace.phase = BRG_SNAPSHOT;
  open_round(cycle);
}

static bool has_postponed(struct brg_heap *heap) {
  brg_lock(&heap->space.lock);
  bool any = heap->trace.postponed_chunks != NULL;
  brg_unlock(&heap->space.lock);
  return any;
}

/* Works, or waits for the helpers, for one slice. */
static bool drains_within_slice(struct brg_cycle *cycle) {
  uint64_t now = brg_now_ns();
  for (uint64_t until = now + cycle->slice_ns; now < until; now = brg_now_ns())
    if (brg_schedule_work(cycle->schedule, until - now)) return true;
  return false;
}

bool brg_cycle_catch_up(struct brg_heap *heap, bool until_done) {
  struct brg_cycle *cycle = &heap->cycle;
  struct brg_member *member;
  cds_list_for_each_entry (member, &heap->world.members, link)
    brg_shade_flush(&heap->trace, &member->log);
  for (;;) {
    if (!until_done && !drains_within_slice(cycle)) return false;
    brg_schedule_run(cycle->schedule);
    if (!has_postponed(heap)) break;
    open_round(cycle);
  }
  heap->trace.phase = BRG_IN_PAUSE;
  cycle->expected_progress = brg_load_relaxed(&heap->trace.progress);
  return true;
}

void brg_cycle_settle(struct brg_heap *heap) {
  while (!drains_within_slice(&heap->cycle)) brg_yield_cpu();
}

static void run_slice(struct brg_member *member) {
  struct brg_heap *heap = member->heap;
  struct brg_cycle *cycle = &heap->cycle;
  uint64_t began_ns = brg_now_ns();
  BRG_PROBE(slice_begin, heap->world.source, cycle->slice_ns);
  brg_store_relaxed(&heap->trace.work_wanted, true);
  brg_schedule_work(cycle->schedule, cycle->slice_ns);
  uint64_t length_ns = brg_now_ns() - began_ns;
  member->rests_until_ns = began_ns + length_ns + cycle->slice_ns / RESTS_PER_SLICE;
  BRG_PROBE(slice_end, heap->world.source, length_ns);
  brg_lock(&heap->space.lock);
  heap->stats.slices++;
  heap->stats.slice_ns += length_ns;
  brg_unlock(&heap->space.lock);
}

/* One slice may not do: it finds no work while a helper holds all of it, or has lost its CPU. */
enum debt { NOTHING, ONE_SLICE, UNTIL_CAUGHT_UP };

static enum debt debt_of(const struct brg_member *member) {
  struct brg_heap *heap = member->heap;
  const struct brg_cycle *cycle = &heap->cycle;
  bool suspended = member->ramps.depth > 0;
  brg_lock(&heap->space.lock);
  bool lags =
      brg_pacer_marking_lags(&heap->pacer, suspended, cycle->owed_before,
                             brg_load_relaxed(&heap->trace.progress), cycle->expected_progress);
  bool overdue = brg_pacer_headroom(&heap->pacer, false) == 0;
  bool overdrawn = brg_pacer_is_overdrawn(&heap->pacer);
  brg_unlock(&heap->space.lock);
  if (!lags || (!overdue && brg_now_ns() < member->rests_until_ns)) return NOTHING;
  return overdrawn && !suspended ? UNTIL_CAUGHT_UP : ONE_SLICE;
}

bool brg_cycle_pay(struct brg_member *member, size_t bytes) {
  struct brg_heap *heap = member->heap;
  brg_shade_flush(&heap->trace, &member->log);
  for (; heap->cycle.marking; bytes = brg_saturating_sub(bytes, BYTES_PER_SLICE)) {
    if (brg_schedule_stage_ended(heap->cycle.schedule)) return true;
    enum debt debt = debt_of(member);
    if (debt == NOTHING) break;
    run_slice(member);
    if (bytes <= BYTES_PER_SLICE) {
      if (debt == ONE_SLICE) break;
      brg_yield_cpu();
    }
    brg_poll(&member->mutator); /* another's pause must not wait for all of the slices */
  }
  return false;
}
