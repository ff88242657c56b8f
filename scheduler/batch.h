/* Pages of queued packets, and the store that they come from. The store maps slabs as it needs them
 * and unmaps those that fall empty, so a burst leaves nothing behind. */
#pragma once

#include <urcu/list.h>

#include "scheduler/deque.h"
#include "scheduler/lock.h"

enum { BRG_BATCH_ENTRIES = 100 };

struct brg_batch {
  struct cds_wfcq_node node;
  struct brg_slab *slab;
  size_t count;
  struct brg_entry entries[BRG_BATCH_ENTRIES];
};

struct brg_batch_store {
  struct brg_lock lock;
  struct cds_list_head slabs; /* those with a free batch come first */
  size_t empty_slabs;
};

void brg_batch_store_init(struct brg_batch_store *store);
/* Also frees the batches that are still out. */
void brg_batch_store_destroy(struct brg_batch_store *store);

/* An empty batch, or NULL if the system refuses memory. */
struct brg_batch *brg_batch_take(struct brg_batch_store *store);
void brg_batch_give_back(struct brg_batch_store *store, struct brg_batch *batch);
