#include "plans/heap/collection.h"

#include <inttypes.h>

#include "plans/heap/verify.h"
#include "plans/spaces/census.h"

/* The cost model, in units of about a nanosecond. */
enum {
  OBJECT_COST = 1,
  SCANNED_BYTES_PER_COST = 24,
  CARD_COST = 32,
  COLLECTION_COST = 2000,
  CENSUS_BYTES_PER_COST = 1024,
  PATIENCE_NS_PER_COST = 6, /* after this, a collection that went alone gets help after all */
};

static const char *kind_of(const struct brg_collection *collection) {
  return collection->concurrent ? "concurrent" : collection->full ? "full" : "nursery";
}

static uint64_t cost_of(struct brg_tally tally) {
  return COLLECTION_COST + tally.objects * OBJECT_COST +
         tally.scanned_bytes / SCANNED_BYTES_PER_COST;
}

static void retire_mutators(struct brg_heap *heap, struct brg_collection *collection) {
  brg_lock(&heap->space.lock);
  brg_heap_retire_all(heap);
  collection->number = heap->stats.collections + 1;
  collection->used_before = heap->space.pages.used * BRG_PAGE_BYTES;
  collection->expected_cost =
      heap->cycle.marking ? 0 : brg_pacer_expected_cost(&heap->pacer, collection->full);
  brg_unlock(&heap->space.lock);
  brg_schedule_expect(heap->schedule,
                      collection->expected_cost + collection->used_before / CENSUS_BYTES_PER_COST);
}

void brg_collection_prepare(struct brg_member *requester, struct brg_collection *collection) {
  struct brg_heap *heap = requester->heap;
  retire_mutators(heap, collection);
  brg_lock(&heap->space.lock);
  brg_census_clear_stale(&heap->space, SIZE_MAX);
  brg_unlock(&heap->space.lock);
  heap->last_resort = collection->last_resort;
  heap->pinned = heap->hashes.checked = false;
  heap->finalizers.step = BRG_FIND_DEAD;
  brg_trace_begin(&heap->trace, collection->full);
  if (heap->binding.before_trace) heap->binding.before_trace(&requester->mutator);
  if (heap->options.verify) brg_verify(heap, "before", collection->number, !collection->full);
}

static void settle_accounts(struct brg_heap *heap, struct brg_collection *collection) {
  struct brg_space *space = &heap->space;
  brg_lock(&space->lock);
  struct brg_tally young = {
      brg_saturating_sub(space->promoted.objects, heap->trace.moved_old.objects),
      brg_saturating_sub(space->promoted.bytes, heap->trace.moved_old.bytes),
      brg_saturating_sub(space->promoted.scanned_bytes, heap->trace.moved_old.scanned_bytes),
  };
  uint64_t outside_bytes = brg_load_relaxed(&heap->trace.outside_bytes);
  uint64_t outside_cost = outside_bytes / SCANNED_BYTES_PER_COST,
           live_cost = cost_of(space->live) + outside_cost;
  uint64_t remembered_cost = brg_load_relaxed(&heap->trace.dirty_cards) * CARD_COST + outside_cost;
  collection->cost = collection->full ? live_cost : cost_of(young) + remembered_cost;
  collection->floating_bytes =
      collection->concurrent ? heap->stats.allocated_bytes - heap->cycle.allocated_before : 0;
  brg_pacer_collected(
      &heap->pacer, &(struct brg_outcome){
                        .full = collection->full,
                        .live_bytes = space->live.bytes,
                        .discounted_bytes = (space->live.bytes - space->live.scanned_bytes) / 100 *
                                            (100 - heap->options.leaf_weight),
                        .outside_bytes = outside_bytes,
                        .live_cost = live_cost,
                        .promoted_bytes = young.bytes,
                        .promoted_cost = cost_of(young),
                        .remembered_cost = remembered_cost,
                        .floating_bytes = collection->floating_bytes,
                        .mutators = brg_load_relaxed(&heap->world.count),
                    });
  brg_pages_aim_for(&space->pages, heap->pacer.target_bytes);
  collection->used_after = space->pages.used * BRG_PAGE_BYTES;
  collection->heap_bytes = brg_pages_footprint(&space->pages);
  collection->moved_bytes = brg_load_relaxed(&heap->trace.moved_bytes);
  collection->live_bytes = heap->stats.live_bytes = space->live.bytes;
  heap->stats.live_objects = space->live.objects;
  heap->stats.collections++;
  heap->stats.full_collections += collection->full;
  heap->stats.concurrent_collections += collection->concurrent;
  heap->stats.moved_bytes += collection->moved_bytes;
  brg_unlock(&space->lock);
}

/* NULL where there is nothing to choose: stopped mutators help without being woken. */
static struct brg_teamwork *choose_team(struct brg_heap *heap,
                                        const struct brg_collection *collection) {
  if (!brg_teamwork_applies(collection->expected_cost) || brg_load_relaxed(&heap->world.count) > 1)
    return NULL;
  struct brg_teamwork *teamwork = &heap->teamwork[collection->full];
  if (brg_teamwork_goes_alone(teamwork))
    brg_schedule_expect_alone(heap->schedule, PATIENCE_NS_PER_COST * collection->expected_cost);
  return teamwork;
}

void brg_collection_run(struct brg_member *requester, struct brg_collection *collection) {
  struct brg_heap *heap = requester->heap;
  struct brg_probe_source source = heap->world.source;
  uint64_t began_ns = heap->options.log ? brg_now_ns() : 0;
  collection->concurrent = heap->cycle.marking;
  if (collection->concurrent)
    retire_mutators(heap, collection);
  else
    brg_collection_prepare(requester, collection);
  BRG_PROBE(collection_begin, source, collection->number, collection->cause, kind_of(collection),
            collection->used_before);
  struct brg_teamwork *teamwork = choose_team(heap, collection);
  uint64_t round_ns = teamwork ? brg_now_ns() : 0;
  while (!brg_schedule_run(heap->schedule)) { /* a VM's concurrent buckets run in the pause too */
  }
  if (teamwork) round_ns = brg_now_ns() - round_ns;
  if (heap->options.verify) brg_verify(heap, "after", collection->number, false);
  if (!collection->concurrent) heap->cycle.expected_progress = 0; /* it is out of date */
  heap->cycle.marking = false;
  settle_accounts(heap, collection);
  if (teamwork) brg_teamwork_learn(teamwork, collection->cost, round_ns);
  BRG_PROBE(collection_end, source, collection->number, collection->live_bytes,
            collection->used_after, collection->heap_bytes);
  BRG_PROBE(pacing, source, heap->pacer.next_is_full ? "full" : "nursery", heap->pacer.budget);
  if (heap->options.log) collection->length_ns += brg_now_ns() - began_ns;
}

static double mebibytes(uint64_t bytes) { return (double)bytes / (1 << 20); }

void brg_collection_log(const struct brg_collection *collection, uint64_t safepoint_ns) {
  brg_report("#%" PRIu64
             " %s (%s) %.3f ms, safepoint %.3f ms; used %.1f -> %.1f, live %.1f, moved %.1f, heap "
             "%.1f MiB",
             collection->number, kind_of(collection), collection->cause,
             (double)collection->length_ns / 1e6, (double)safepoint_ns / 1e6,
             mebibytes(collection->used_before), mebibytes(collection->used_after),
             mebibytes(collection->live_bytes), mebibytes(collection->moved_bytes),
             mebibytes(collection->heap_bytes));
}
