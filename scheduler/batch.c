#include "scheduler/batch.h"

#include "scheduler/support.h"

enum { SLAB_BATCHES = 64, SPARE_SLABS = 2 };
#define ALL_FREE UINT64_MAX

struct brg_slab {
  struct cds_list_head link;
  uint64_t free; /* a bit for each batch */
  struct brg_batch batches[SLAB_BATCHES];
};

void brg_batch_store_init(struct brg_batch_store *store) { CDS_INIT_LIST_HEAD(&store->slabs); }

void brg_batch_store_destroy(struct brg_batch_store *store) {
  struct brg_slab *slab, *next;
  cds_list_for_each_entry_safe (slab, next, &store->slabs, link) brg_unmap(slab, sizeof *slab);
}

static struct brg_slab *slab_with_room(struct brg_batch_store *store) {
  if (!cds_list_empty(&store->slabs)) {
    struct brg_slab *first = cds_list_first_entry(&store->slabs, struct brg_slab, link);
    if (first->free) return first;
  }
  struct brg_slab *slab = brg_map(sizeof *slab);
  if (!slab) return NULL;
  slab->free = ALL_FREE;
  cds_list_add(&slab->link, &store->slabs);
  store->empty_slabs++;
  return slab;
}

struct brg_batch *brg_batch_take(struct brg_batch_store *store) {
  struct brg_batch *batch = NULL;
  brg_lock(&store->lock);
  struct brg_slab *slab = slab_with_room(store);
  if (slab) {
    if (slab->free == ALL_FREE) store->empty_slabs--;
    batch = &slab->batches[__builtin_ctzll(slab->free)];
    batch->slab = slab;
    batch->count = 0;
    slab->free &= slab->free - 1;
    if (!slab->free) {
      cds_list_del(&slab->link);
      cds_list_add_tail(&slab->link, &store->slabs);
    }
  }
  brg_unlock(&store->lock);
  return batch;
}

void brg_batch_give_back(struct brg_batch_store *store, struct brg_batch *batch) {
  struct brg_slab *slab = batch->slab;
  brg_lock(&store->lock);
  slab->free |= brg_bit((uint64_t)(batch - slab->batches));
  cds_list_del(&slab->link);
  bool surplus = slab->free == ALL_FREE && store->empty_slabs == SPARE_SLABS;
  if (!surplus) {
    cds_list_add(&slab->link, &store->slabs);
    store->empty_slabs += slab->free == ALL_FREE;
  }
  brg_unlock(&store->lock);
  if (surplus) brg_unmap(slab, sizeof *slab);
}
