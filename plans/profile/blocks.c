#include "plans/profile/blocks.h"

#define MOST_BLOCK_BYTES (UINT64_C(1) << 44) /* keeps a wild size from overflowing the accounts */

void brg_blocks_record(struct brg_sampler *sampler, struct brg_sampled_block *block,
                       const void *address, size_t bytes, const void *caller) {
  struct brg_profile *profile = sampler->profile;
  struct brg_lane *lane = sampler->lane;
  bytes = brg_min(bytes, MOST_BLOCK_BYTES);
  struct brg_change change = brg_sampler_begin_record(sampler, bytes, true, caller);
  /* Without an address, its end could not be told. */
  if (!block) change.bytes[BRG_HELD] = change.bytes[BRG_USED] = 0;
  if (!change.site || (address && !block)) brg_add_relaxed(&profile->lost, 1);
  if (change.site) brg_lane_post(lane, profile->gauges, &change);
  if (block) {
    *block = (struct brg_sampled_block){.site = change.site, .bytes = bytes};
    brg_table_add(&profile->blocks, &block->entry, brg_mix((uintptr_t)address));
  }
  brg_unlock(&lane->lock);
}

static void retire(struct brg_profile *profile, struct brg_sampled_block *block) {
  block->next_ended = brg_load_relaxed(&profile->ended);
  /* Pairs with brg_upkeep_free_ended. */
  while (!brg_cas_acq_rel(&profile->ended, &block->next_ended, block)) {
  }
  brg_add_relaxed(&profile->ended_count, 1);
}

void brg_blocks_end(struct brg_profile *profile, const struct brg_sampler *own, const void *address,
                    size_t bytes) {
  struct brg_lane *lane = own ? own->lane : &profile->lanes[0];
  brg_lock(&lane->lock);
  /* A block that has grown in place has been reported in several parts. */
  struct brg_sampled_block *block;
  while (bytes > 0 && (block = (struct brg_sampled_block *)brg_table_take(
                           &profile->blocks, brg_mix((uintptr_t)address)))) {
    int64_t weight = (int64_t)brg_max(block->bytes, profile->interval);
    if (block->site)
      brg_lane_post(lane, profile->gauges, &(struct brg_change){block->site, {-weight, -weight}});
    bytes = brg_saturating_sub(bytes, block->bytes);
    retire(profile, block);
  }
  if (!own) brg_lane_flush(lane, profile->gauges);
  brg_unlock(&lane->lock);
}
