/* Memory outside the heap. It does not move, and any thread may free it, so it is kept in the map
 * by its address. The map changes at once; only the accounts wait in the lanes' buffers. */
#include <stdlib.h>

#include "plans/heap/mutator.h"
#include "plans/profile/sampler.h"

#define MOST_BLOCK_BYTES (UINT64_C(1) << 44) /* keeps a wild size from overflowing the accounts */

struct block {
  struct brg_table_entry entry;
  struct brg_site *site;
  uint64_t bytes;
};

void brg_profile_block_allocated(struct brg_mutator *mutator, const void *address, size_t bytes,
                                 const void *caller) {
  struct brg_member *member = brg_member_of(mutator);
  struct brg_profile *profile = member->heap->profile;
  if (!brg_sampler_chooses(member->sampler, bytes, profile->interval)) return;
  bytes = brg_min(bytes, MOST_BLOCK_BYTES);
  brg_sampler_keep_up(member);
  brg_blocking_begin(mutator);
  struct block *block = address ? malloc(sizeof *block) : NULL;
  brg_blocking_end(mutator);

  struct brg_lane *lane = member->sampler->lane;
  struct brg_change change = brg_sampler_begin_record(member, bytes, true, caller);
  /* Without an address, its end could not be told. */
  if (!block) change.bytes[BRG_HELD] = change.bytes[BRG_USED] = 0;
  if (!change.site || (address && !block)) brg_add_relaxed(&profile->lost, 1);
  if (change.site) brg_lane_post(lane, profile->gauges, &change);
  if (block) {
    *block = (struct block){.site = change.site, .bytes = bytes};
    brg_table_add(&profile->blocks, &block->entry, brg_mix((uintptr_t)address));
  }
  brg_unlock(&lane->lock);
}

void brg_profile_block_freed(struct brg_heap *heap, const void *address, size_t bytes) {
  struct brg_profile *profile = heap->profile;
  const struct brg_member *own = brg_own_member(heap);
  struct brg_lane *lane = own ? own->sampler->lane : &profile->lanes[0];
  brg_lock(&lane->lock);
  /* A block that has grown in place has been reported in several parts. */
  struct block *block;
  while (bytes > 0 &&
         (block = (struct block *)brg_table_take(&profile->blocks, brg_mix((uintptr_t)address)))) {
    int64_t weight = (int64_t)brg_max(block->bytes, profile->interval);
    if (block->site)
      brg_lane_post(lane, profile->gauges, &(struct brg_change){block->site, {-weight, -weight}});
    bytes = brg_saturating_sub(bytes, block->bytes);
    brg_table_retire(&profile->blocks, &block->entry);
  }
  if (!own) brg_lane_flush(lane, profile->gauges);
  brg_unlock(&lane->lock);
}
