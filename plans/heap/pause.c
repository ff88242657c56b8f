#include "plans/heap/pause.h"

#include "plans/heap/collection.h"
#include "plans/heap/disable.h"

enum {
  /* Below this, no collection is worth a helper, so none is started. */
  HELPERS_FROM_BYTES = 1 << 20,
  MAX_TIGHT_COLLECTIONS = 3,
  /* The end of a concurrent collection, or a nursery one; a full one; and a last resort, which
   * empties the blocks that the full one found sparse. */
  MAX_COLLECTIONS = 3,
};

struct pause {
  /* What it is for. With none of these, it is as planned. */
  struct brg_member *requester;
  struct brg_request *request;
  bool forced;
  void (*visit)(brg_ref ref, size_t bytes, enum brg_kind kind, void *data);
  void *data;

  uint64_t requested_ns, stopped_ns;
  struct brg_collection collections[MAX_COLLECTIONS];
  size_t count;
};

static void start_helpers_if_useful(struct brg_heap *heap) {
  brg_lock(&heap->space.lock);
  bool useful = heap->space.pages.used * BRG_PAGE_BYTES >= HELPERS_FROM_BYTES;
  brg_unlock(&heap->space.lock);
  if (useful) brg_pool_start(heap->pool);
}

/* Only a full collection in a pause can tell that the heap really is that full. */
static void note_tightness(struct brg_heap *heap, const struct brg_collection *collection) {
  uint64_t max_bytes = brg_saturating_sub(heap->pacer.config.max_bytes,
                                          heap->space.pages.copy_reserve * BRG_PAGE_BYTES);
  uint64_t free_bytes =
      brg_saturating_sub(max_bytes + collection->floating_bytes, collection->live_bytes);
  heap->tight = free_bytes < max_bytes / 100 * heap->options.min_free;
  if (!heap->tight)
    heap->tight_collections = 0;
  else
    heap->tight_collections += collection->full && !collection->concurrent;
}

static const struct brg_collection *collect(struct pause *pause, struct brg_collection wanted) {
  struct brg_collection *collection = &pause->collections[pause->count++];
  *collection = wanted;
  brg_collection_run(pause->requester, collection);
  note_tightness(pause->requester->heap, collection);
  return collection;
}

/* Whether full collections keep freeing so little that the program is better told than left to
 * crawl. */
static bool is_thrashing(const struct brg_heap *heap) {
  return heap->tight_collections >= MAX_TIGHT_COLLECTIONS;
}

static void collect_until_served(struct pause *pause, struct brg_collection next) {
  struct brg_heap *heap = pause->requester->heap;
  for (;;) {
    const struct brg_collection *last = collect(pause, next);
    if (!pause->request || is_thrashing(heap) || brg_request_serve(pause->request, true)) return;
    if (last->last_resort || (last->full && !heap->may_move)) return;
    next = (struct brg_collection){.cause = "exhaustion", .full = true, .last_resort = last->full};
  }
}

/* Returns whether that is all that the pause has to do. */
static bool go_on_with_cycle(struct pause *pause) {
  struct brg_heap *heap = pause->requester->heap;
  bool fell_behind = pause->request != NULL;
  uint64_t began_ns = brg_now_ns();
  if (!brg_cycle_catch_up(heap, pause->forced || fell_behind)) return true;
  collect(pause,
          (struct brg_collection){.cause = fell_behind ? "marking fell behind" : "marking done",
                                  .full = true,
                                  .length_ns = brg_now_ns() - began_ns});
  brg_lock(&heap->space.lock);
  heap->stats.fell_behind += fell_behind;
  brg_unlock(&heap->space.lock);
  /* What has died since the snapshot is still there. */
  if (pause->forced) return false;
  return !fell_behind || (!heap->tight && brg_request_serve(pause->request, true));
}

static void do_work(struct pause *pause) {
  struct brg_heap *heap = pause->requester->heap;
  pause->forced |= heap->world.full_wanted;
  if (heap->cycle.marking && go_on_with_cycle(pause)) return;
  if (brg_heap_runs_cycles(heap) && !pause->forced && !pause->request) {
    brg_cycle_begin(pause->requester);
    return;
  }
  brg_lock(&heap->space.lock);
  if (pause->request && pause->request->found_no_page) brg_pacer_ran_out(&heap->pacer);
  bool full = pause->forced || heap->tight || brg_pacer_wants_full(&heap->pacer);
  brg_unlock(&heap->space.lock);
  collect_until_served(
      pause,
      (struct brg_collection){.cause = pause->forced ? "explicit" : "allocation", .full = full});
}

static void walk(const struct pause *pause) {
  struct brg_heap *heap = pause->requester->heap;
  brg_lock(&heap->space.lock);
  brg_heap_retire_all(heap);
  size_t extent = heap->space.pages.frontier * BRG_PAGE_BYTES;
  brg_unlock(&heap->space.lock);
  brg_space_walk(&heap->space, extent, pause->visit, pause->data);
}

static struct brg_orders orders_for(const struct brg_heap *heap) {
  const struct brg_arena *arena = &heap->space.arena;
  if (heap->cycle.marking)
    return (struct brg_orders){.cards = arena->cards, .born_marks = heap->trace.marks};
  bool nursery = !heap->pacer.next_is_full;
  return (struct brg_orders){
      .cards = nursery ? arena->cards : NULL,
      .barrier_span = arena->span,
      .young_only = nursery && heap->options.plan->nursery == BRG_COPYING_NURSERY,
  };
}

static void resume(struct brg_heap *heap, const struct pause *pause) {
  uint64_t length_ns = brg_now_ns() - pause->requested_ns;
  struct brg_stats *stats = &heap->stats;
  brg_lock(&heap->space.lock);
  stats->pauses++;
  stats->paused_ns += length_ns;
  stats->longest_pause_ns = brg_max(stats->longest_pause_ns, length_ns);
  stats->safepoint_ns += pause->stopped_ns - pause->requested_ns;
  stats->pause_histogram[brg_min(63 - (unsigned)__builtin_clzll(length_ns | 1),
                                 BRG_PAUSE_BINS - 1)]++;
  brg_unlock(&heap->space.lock);
  heap->world.orders = orders_for(heap);
  BRG_PROBE(resume, heap->world.source, length_ns);
  brg_world_resume(&heap->world);
}

/* System calls and output wait until the others are running again. */
static void tidy_up(struct brg_heap *heap, const struct pause *pause) {
  if (pause->count == 0) return;
  brg_lock(&heap->space.lock);
  if (pause->collections[pause->count - 1].full)
    brg_pages_trim(&heap->space.pages, heap->pacer.keep_bytes);
  brg_unlock(&heap->space.lock);
  for (size_t i = 0; i < pause->count && heap->options.log; i++)
    brg_collection_log(&pause->collections[i],
                       i == 0 ? pause->stopped_ns - pause->requested_ns : 0);
}

static void run(struct pause *pause) {
  struct brg_member *requester = pause->requester;
  struct brg_heap *heap = requester->heap;
  BRG_CHECK("mutator.collects-while-running", requester->blocking_depth == 0);
  if (!pause->visit && !brg_heap_may_collect(heap)) return;
  if (heap->binding.before_stop) heap->binding.before_stop(&requester->mutator);
  start_helpers_if_useful(heap);
  pause->requested_ns = brg_now_ns();
  if (pause->visit) brg_world_stop_surely(&heap->world, requester);
  if (pause->visit || brg_world_stop(&heap->world, requester, pause->forced)) {
    pause->stopped_ns = brg_now_ns();
    if (brg_heap_may_collect(heap)) do_work(pause);
    if (pause->visit) walk(pause);
    resume(heap, pause);
    tidy_up(heap, pause);
  }
  if (heap->binding.after_resume) heap->binding.after_resume(&requester->mutator);
}

bool brg_pause_for(struct brg_request *request) {
  struct pause pause = {.requester = request->member, .request = request};
  run(&pause);
  return pause.count > 0;
}

void brg_pause_as_planned(struct brg_member *requester) {
  run(&(struct pause){.requester = requester});
}

void brg_pause_if_due(struct brg_member *member, size_t bytes) {
  struct brg_heap *heap = member->heap;
  bool due;
  if (heap->cycle.marking) {
    due = brg_cycle_pay(member, bytes);
  } else {
    brg_lock(&heap->space.lock);
    due = brg_pacer_headroom(&heap->pacer, member->ramps.depth > 0) <=
          (brg_heap_runs_cycles(heap) ? heap->pacer.runway : 0);
    brg_unlock(&heap->space.lock);
  }
  if (due) brg_pause_as_planned(member);
}

void brg_collect(struct brg_mutator *mutator) {
  run(&(struct pause){.requester = brg_member_of(mutator), .forced = true});
}

void brg_walk_heap(struct brg_mutator *mutator,
                   void (*visit)(brg_ref ref, size_t bytes, enum brg_kind kind, void *data),
                   void *data) {
  run(&(struct pause){
      .requester = brg_member_of(mutator), .forced = true, .visit = visit, .data = data});
}
