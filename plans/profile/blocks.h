/* Memory outside the heap. It does not move, and any thread may free it, so it is kept in the map
 * by its address. The map changes at once; only the accounts wait in the lanes' buffers. */
#pragma once

#include "plans/profile/sampler.h"

struct brg_sampled_block {
  struct brg_table_entry entry;
  struct brg_site *site;
  uint64_t bytes;
  struct brg_sampled_block *next_ended;
};

/* Records a chosen block. It takes over `block`, which is from malloc, or NULL if that failed or
 * there is no address. */
void brg_blocks_record(struct brg_sampler *sampler, struct brg_sampled_block *block,
                       const void *address, size_t bytes, const void *caller);

/* Any thread may call it, also in a pause. `own` is its sampler, or NULL if it has none. */
void brg_blocks_end(struct brg_profile *profile, const struct brg_sampler *own, const void *address,
                    size_t bytes);
