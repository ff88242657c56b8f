#include "plans/heap/pause.h"

#include "plans/heap/collection.h"

/* Below this, no collection is worth a helper, so none is started. */
enum { HELPERS_FROM_BYTES = 1 << 20 };

/* A nursery collection; a full one; and a last resort, which empties the blocks that the full one
 * found sparse. */
enum { MAX_COLLECTIONS = 3 };

struct pause {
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

static void collect_until_served(struct pause *pause, struct brg_member *requester,
                                 struct brg_request *request) {
  struct brg_heap *heap = requester->heap;
  bool may_move = (heap->binding.allows & BRG_MOVING) && heap->options.plan->evacuate;
  struct brg_collection next = {
      .cause = heap->world.full_wanted ? "explicit" : "allocation",
      .full = heap->world.full_wanted || heap->pacer.next_is_full,
  };
  for (;;) {
    struct brg_collection *collection = &pause->collections[pause->count++];
    *collection = next;
    brg_collection_run(requester, collection);
    if (!request || brg_request_serve(request, true)) return;
    if (collection->last_resort || (collection->full && !may_move)) return;
    next = (struct brg_collection){
        .cause = "exhaustion", .full = true, .last_resort = collection->full};
  }
}

static uint64_t record(struct brg_heap *heap, const struct pause *pause) {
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
  return length_ns;
}

/* System calls and output wait until the others are running again. */
static void tidy_up(struct brg_heap *heap, const struct pause *pause) {
  brg_lock(&heap->space.lock);
  if (pause->collections[pause->count - 1].full)
    brg_pages_trim(&heap->space.pages, heap->pacer.keep_bytes);
  brg_unlock(&heap->space.lock);
  for (size_t i = 0; i < pause->count && heap->options.log; i++)
    brg_collection_log(&pause->collections[i],
                       i == 0 ? pause->stopped_ns - pause->requested_ns : 0);
}

bool brg_pause(struct brg_member *requester, struct brg_request *request) {
  struct brg_heap *heap = requester->heap;
  if (heap->binding.before_stop) heap->binding.before_stop(&requester->mutator);
  start_helpers_if_useful(heap);
  struct pause pause = {.requested_ns = brg_now_ns()};
  bool ours = brg_world_stop(&heap->world, requester, !request);
  if (ours) {
    pause.stopped_ns = brg_now_ns();
    collect_until_served(&pause, requester, request);
    heap->world.cards = heap->pacer.next_is_full ? NULL : heap->space.arena.cards;
    uint64_t length_ns = record(heap, &pause);
    BRG_PROBE(resume, heap->world.source, length_ns);
    brg_world_resume(&heap->world);
    tidy_up(heap, &pause);
  }
  if (heap->binding.after_resume) heap->binding.after_resume(&requester->mutator);
  return ours;
}

void brg_collect(struct brg_mutator *mutator) {
  struct brg_member *member = brg_member_of(mutator);
  BRG_CHECK("mutator.collects-while-running", member->blocking_depth == 0);
  if (member->heap->options.plan->collects) brg_pause(member, NULL);
}
