#include "plans/profile/upkeep.h"

#include <stdlib.h>

enum { FREED_AT_ONCE = 4096 };

bool brg_upkeep_is_due(const struct brg_profile *profile) {
  return brg_table_is_crowded(&profile->sites.table) || brg_table_is_crowded(&profile->blocks) ||
         brg_load_relaxed(&profile->ended_count) >= FREED_AT_ONCE;
}

/* A grace period: whoever was in a table at the call has left it, as that takes a lane's lock. */
static void await_readers(struct brg_profile *profile) {
  for (size_t i = 0; i < BRG_LANES; i++) {
    brg_lock(&profile->lanes[i].lock);
    brg_unlock(&profile->lanes[i].lock);
  }
}

void brg_upkeep_free_ended(struct brg_profile *profile) {
  brg_store_relaxed(&profile->ended_count, 0);
  /* Pairs with retire in blocks.c. */
  struct brg_sampled_block *block = brg_swap_acq_rel(&profile->ended, NULL);
  if (block) await_readers(profile);
  for (struct brg_sampled_block *next; block; block = next) {
    next = block->next_ended;
    free(block);
  }
}

void brg_upkeep_run(struct brg_profile *profile) {
  if (!brg_upkeep_is_due(profile) || !brg_try_lock(&profile->upkeep)) return;
  if (brg_table_is_crowded(&profile->sites.table)) brg_table_grow(&profile->sites.table);
  if (brg_table_is_crowded(&profile->blocks)) brg_table_grow(&profile->blocks);
  brg_upkeep_free_ended(profile);
  brg_unlock(&profile->upkeep);
}
