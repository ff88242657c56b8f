#include "plans/heap/collection.h"

#include <inttypes.h>

#include "plans/heap/roots.h"
#include "plans/heap/verify.h"
#include "plans/spaces/census.h"
#include "plans/spaces/condemn.h"
#include "plans/trace/chunks.h"
#include "plans/trace/evacuate.h"

/* The cost model, in units of about a nanosecond. */
enum { OBJECT_COST = 1, SCANNED_BYTES_PER_COST = 24, CARD_COST = 32, COLLECTION_COST = 2000 };

static void condemn(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  struct brg_heap *heap = brg_heap_of(worker);
  const struct brg_plan *plan = heap->options.plan;
  struct brg_space *space = &heap->space;
  if (!heap->trace.full || !plan->evacuate || !(heap->binding.allows & BRG_MOVING)) return;
  struct brg_evacuation evacuation = plan->evacuate(&(struct brg_occupancy){
      .used_bytes = space->pages.used * BRG_PAGE_BYTES,
      .room_bytes = heap->pacer.cycle_room,
      .stranded_bytes = space->partial_bytes,
      .last_resort = heap->last_resort,
  });
  brg_lock(&space->lock);
  if (evacuation.everything)
    brg_condemn_all(space);
  else if (evacuation.sixteenths)
    brg_condemn_sparse(space, evacuation.sixteenths);
  brg_unlock(&space->lock);
}

static void take_census(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_heap *heap = brg_heap_of(worker);
  const struct brg_arena *arena = &heap->space.arena;
  bool full = heap->trace.full;
  for (struct brg_range one;
       brg_skip_clear_words(full ? arena->occupied : arena->touched, packet) &&
       brg_range_next(worker, packet, 1, &one);)
    brg_census_take(&heap->space, one.from, full);
}

static void begin_census(struct brg_worker *worker, struct brg_packet *packet) {
  static const struct brg_packet_kind census = {"census", take_census};
  struct brg_heap *heap = brg_heap_of(worker);
  brg_chunks_free(&heap->trace);
  brg_census_begin(&heap->space, heap->trace.full);
  *packet = (struct brg_packet){&census, {{0}, {brg_space_block_words(&heap->space)}}};
  take_census(worker, packet);
}

enum brg_status brg_collection_declare(struct brg_heap *heap, struct brg_error *error) {
  static const struct brg_packet_kind condemning = {"condemn", condemn},
                                      census = {"census", begin_census};
  struct brg_bucket_spec specs[] = {
      [BRG_BUCKET_PREPARE] = {.name = "prepare", .start = {&condemning}},
      [BRG_BUCKET_TRACE] = {.name = "trace", .start = {&brg_scan_roots}},
      [BRG_BUCKET_RELEASE] = {.name = "release"},
      [BRG_HEAP_BUCKETS] = {.name = "census", .start = {&census}},
  };
  struct brg_bucket *last = NULL;
  for (size_t i = 0; i < BRG_COUNT_OF(specs); i++) {
    specs[i].after = last;
    last = brg_bucket_create(heap->schedule, &specs[i], error);
    if (!last) return error->status;
    if (i < BRG_HEAP_BUCKETS) heap->buckets[i] = last;
  }
  struct brg_context_set_spec contexts = brg_copy_context_spec(heap->buckets[BRG_BUCKET_RELEASE]);
  heap->trace.copy_contexts = brg_context_set_create(heap->schedule, &contexts, error);
  return heap->trace.copy_contexts ? BRG_OK : error->status;
}

static const char *kind_name(bool full) { return full ? "full" : "nursery"; }

static uint64_t cost_of(struct brg_tally tally) {
  return COLLECTION_COST + tally.objects * OBJECT_COST +
         tally.scanned_bytes / SCANNED_BYTES_PER_COST;
}

static void begin(struct brg_heap *heap, struct brg_collection *collection) {
  brg_lock(&heap->space.lock);
  struct brg_member *member;
  cds_list_for_each_entry (member, &heap->world.members, link) {
    brg_allocator_retire(&member->allocator, &heap->space);
    brg_heap_publish(heap, member);
  }
  collection->number = heap->stats.collections + 1;
  collection->used_before = heap->space.pages.used * BRG_PAGE_BYTES;
  brg_unlock(&heap->space.lock);
  heap->last_resort = collection->last_resort;
  brg_trace_begin(&heap->trace, collection->full);
  brg_schedule_expect(heap->schedule, brg_pacer_expected_cost(&heap->pacer, collection->full));
}

static void end(struct brg_heap *heap, struct brg_collection *collection) {
  struct brg_space *space = &heap->space;
  brg_lock(&space->lock);
  brg_pacer_collected(&heap->pacer,
                      &(struct brg_outcome){
                          .full = collection->full,
                          .live_bytes = space->live.bytes,
                          .live_cost = cost_of(space->live),
                          .promoted_bytes = space->promoted.bytes,
                          .promoted_cost = cost_of(space->promoted),
                          .remembered_cost = brg_load_relaxed(&heap->trace.dirty_cards) * CARD_COST,
                          .mutators = brg_load_relaxed(&heap->world.count),
                      });
  collection->used_after = space->pages.used * BRG_PAGE_BYTES;
  collection->heap_bytes = brg_pages_footprint(&space->pages);
  collection->moved_bytes = brg_load_relaxed(&heap->trace.moved_bytes);
  collection->live_bytes = heap->stats.live_bytes = space->live.bytes;
  heap->stats.live_objects = space->live.objects;
  heap->stats.collections++;
  heap->stats.full_collections += collection->full;
  heap->stats.moved_bytes += collection->moved_bytes;
  brg_unlock(&space->lock);
}

void brg_collection_run(struct brg_member *requester, struct brg_collection *collection) {
  struct brg_heap *heap = requester->heap;
  struct brg_probe_source source = heap->world.source;
  uint64_t began_ns = heap->options.log ? brg_now_ns() : 0;
  begin(heap, collection);
  BRG_PROBE(collection_begin, source, collection->number, collection->cause,
            kind_name(collection->full), collection->used_before);
  if (heap->binding.before_trace) heap->binding.before_trace(&requester->mutator);
  if (heap->options.verify) brg_verify(heap, "before", collection->number, !collection->full);
  while (!brg_schedule_run(heap->schedule)) { /* a VM's concurrent buckets run in the pause too */
  }
  if (heap->options.verify) brg_verify(heap, "after", collection->number, false);
  end(heap, collection);
  BRG_PROBE(collection_end, source, collection->number, collection->live_bytes,
            collection->used_after, collection->heap_bytes);
  BRG_PROBE(pacing, source, kind_name(heap->pacer.next_is_full), heap->pacer.budget);
  if (heap->options.log) collection->length_ns = brg_now_ns() - began_ns;
}

static double mebibytes(uint64_t bytes) { return (double)bytes / (1 << 20); }

void brg_collection_log(const struct brg_collection *collection, uint64_t safepoint_ns) {
  brg_report("#%" PRIu64
             " %s (%s) %.3f ms, safepoint %.3f ms; used %.1f -> %.1f, live %.1f, moved %.1f, heap "
             "%.1f MiB",
             collection->number, kind_name(collection->full), collection->cause,
             (double)collection->length_ns / 1e6, (double)safepoint_ns / 1e6,
             mebibytes(collection->used_before), mebibytes(collection->used_after),
             mebibytes(collection->live_bytes), mebibytes(collection->moved_bytes),
             mebibytes(collection->heap_bytes));
}
