#include "plans/heap/buckets.h"

#include "plans/heap/roots.h"
#include "plans/spaces/census.h"
#include "plans/spaces/condemn.h"
#include "plans/trace/cards.h"
#include "plans/trace/evacuate.h"

static struct brg_evacuation choose_evacuation(struct brg_heap *heap) {
  const struct brg_plan *plan = heap->options.plan;
  if (!heap->may_move || heap->cycle.marking) return (struct brg_evacuation){0};
  if (!heap->trace.full)
    return (struct brg_evacuation){.everything = plan->nursery == BRG_COPYING_NURSERY};
  struct brg_occupancy occupancy = {
      .used_bytes = heap->space.pages.used * BRG_PAGE_BYTES,
      .room_bytes = heap->pacer.cycle_room,
      .stranded_bytes = heap->space.partial_bytes,
      .stranded_before = heap->stranded_before,
      .last_resort = heap->last_resort,
  };
  struct brg_evacuation evacuation = {0};
  if (heap->options.move_everything)
    evacuation = brg_evacuate_everything(&occupancy);
  else if (plan->evacuate)
    evacuation = plan->evacuate(&occupancy);
  heap->stranded_before =
      evacuation.everything || evacuation.sixteenths ? 0 : occupancy.stranded_bytes;
  return evacuation;
}

static void condemn(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  struct brg_heap *heap = brg_heap_of(worker);
  struct brg_evacuation evacuation = choose_evacuation(heap);
  if (!evacuation.everything && !evacuation.sixteenths) return;
  brg_roots_pin(heap);
  heap->trace.moving = true;
  brg_lock(&heap->space.lock);
  if (evacuation.everything)
    brg_condemn_all(&heap->space, !heap->trace.full);
  else
    brg_condemn_sparse(&heap->space, (unsigned)brg_min(evacuation.sixteenths, 16));
  brg_unlock(&heap->space.lock);
}

static void list_new_objects(struct brg_worker *worker, struct brg_packet *packet) {
  for (struct brg_range one; brg_range_next(worker, packet, 1, &one);)
    brg_space_list_new(&brg_heap_of(worker)->space, one.from);
}

static void begin_listing(struct brg_worker *worker, struct brg_packet *packet) {
  static const struct brg_packet_kind listing = {"new objects", list_new_objects};
  *packet =
      (struct brg_packet){&listing, {{0}, {brg_space_block_words(&brg_heap_of(worker)->space)}}};
  list_new_objects(worker, packet);
}

static void begin_trace(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_heap *heap = brg_heap_of(worker);
  /* Otherwise a full trace has no use for the cards that mutators have dirtied. */
  bool cards_matter = !heap->trace.full || heap->pinned || heap->cycle.marking;
  brg_lock(&heap->space.lock);
  struct brg_packet cards = {&brg_scan_cards,
                             {{0}, {cards_matter ? brg_space_block_words(&heap->space) : 0}}};
  brg_unlock(&heap->space.lock);
  if (brg_skip_clear_words(heap->space.arena.dirty, &cards)) brg_spawn_few(worker, &cards);
  if (!heap->cycle.marking) brg_roots_scan(worker, packet);
}

/* A sentinel runs again for as long as it spawns, so this and the next take one step at a time. */
static void settle_weak(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  if (!brg_ephemerons_advance(worker)) brg_ephemerons_clear(worker);
}

/* Revived objects may lead to more ephemerons. */
static void settle_finalizers(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  struct brg_heap *heap = brg_heap_of(worker);
  if (brg_ephemerons_advance(worker) || brg_finalizers_advance(worker, &heap->finalizers) ||
      brg_ephemerons_clear(worker))
    return;
  brg_hashes_advance(worker, &heap->hashes);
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
  /* Relaxed: the trace has ended. */
  heap->space.merges_marks = brg_load_relaxed(&heap->trace.second_marks);
  brg_census_begin(&heap->space, heap->trace.full, heap->cycle.marking);
  *packet = (struct brg_packet){&census, {{0}, {brg_space_block_words(&heap->space)}}};
  take_census(worker, packet);
}

enum brg_status brg_buckets_declare(struct brg_heap *heap, struct brg_error *error) {
  static const struct brg_packet_kind condemning = {"condemn", condemn},
                                      listing = {"new objects", begin_listing},
                                      roots = {"roots", begin_trace}, weak = {"weak", settle_weak},
                                      finalizers = {"finalizers", settle_finalizers},
                                      census = {"census", begin_census};
  struct brg_bucket_spec specs[] = {
      [BRG_BUCKET_PREPARE] = {.name = "prepare",
                              .start = {heap->space.lists_new ? &listing : &condemning}},
      [BRG_BUCKET_TRACE] = {.name = "trace", .start = {&roots}},
      [BRG_BUCKET_WEAK] = {.name = "weak", .sentinel = {&weak}},
      [BRG_BUCKET_FINALIZE] = {.name = "finalize", .sentinel = {&finalizers}},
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

struct brg_bucket *brg_buckets_insert(struct brg_heap *heap, enum brg_heap_bucket after,
                                      struct brg_bucket_spec spec, struct brg_error *error) {
  spec.after = heap->buckets[after];
  struct brg_bucket *bucket = brg_bucket_create(heap->schedule, &spec, error);
  if (!bucket || brg_bucket_wait_for(heap->buckets[after + 1], bucket, error)) return NULL;
  return bucket;
}
