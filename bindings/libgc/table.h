/* A hash table whose entries begin with their key, an address. Its user keeps other threads out,
 * except that the packets of a pause may sweep different entries at once. */
#pragma once

#include <brigade/scheduler.h>

enum { TABLE_EMPTY, TABLE_REMOVED }; /* in place of a key */

struct table {
  size_t entry_bytes;
  void *entries;
  size_t capacity; /* 0, or a power of two */
  size_t filled;   /* entries that are not TABLE_EMPTY */
  size_t count;    /* of those, the ones that are not TABLE_REMOVED */
};

static inline bool table_holds(const void *entry) {
  return *(const uintptr_t *)entry > TABLE_REMOVED;
}

void *table_find(const struct table *table, uintptr_t key);

/* Finds the entry, or adds one whose other fields are zeroes; NULL if the system refuses memory.
 * It may move the others. */
void *table_put(struct table *table, uintptr_t key);

void table_remove(struct table *table, void *entry);

/* For a packet over a range of the table's positions: removes the entries that `keep` rejects. */
BRG_INLINE void table_sweep(struct table *table, struct brg_worker *worker,
                            struct brg_packet *packet,
                            bool (*keep)(struct brg_worker *worker, void *entry)) {
  size_t removed = 0;
  for (struct brg_range piece; brg_range_next(worker, packet, 2048, &piece);) {
    for (size_t i = piece.from; i < piece.to; i++) {
      uintptr_t *entry = (void *)((char *)table->entries + i * table->entry_bytes);
      if (!table_holds(entry) || keep(worker, entry)) continue;
      *entry = TABLE_REMOVED;
      removed++;
    }
  }
  __atomic_fetch_sub(&table->count, removed, __ATOMIC_RELAXED); /* read in later buckets */
}
