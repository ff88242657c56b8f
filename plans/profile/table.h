/* A concurrent map: liburcu's lock-free hash table.
 *
 * It uses none of liburcu's flavours of RCU, whose state the program may share: their fork hooks do
 * not nest, and a grace period would wait for the program's own readers. Instead, a thread adds,
 * finds and takes only with a lane's lock; see upkeep.h for how entries are then freed.
 *
 * Those three neither wait nor call malloc, since a thread stopped by a signal may hold its lock.
 */
#pragma once

#include <brigade/base.h>
#include <urcu/rculfhash.h>

#include "scheduler/atomics.h"
#include "scheduler/support.h"

/* The first member of what a table holds. */
struct brg_table_entry {
  struct cds_lfht_node node;
  _Atomic uint64_t hash;
};

struct brg_table {
  struct cds_lfht *map;
  _Atomic size_t buckets, count; /* relaxed: they only say when it should grow */
};

bool brg_table_init(struct brg_table *table);

/* Calls `dispose` for the entries that are left. */
void brg_table_destroy(struct brg_table *table, void (*dispose)(void *entry));

/* Entries may be equal. */
void brg_table_add(struct brg_table *table, struct brg_table_entry *entry, uint64_t hash);

/* For a table from which nothing is taken. */
struct brg_table_entry *brg_table_find(struct brg_table *table, uint64_t hash,
                                       bool (*matches)(const struct brg_table_entry *entry,
                                                       const void *key),
                                       const void *key);

/* Removes the oldest entry with this hash. Other threads may still be passing over it. */
struct brg_table_entry *brg_table_take(struct brg_table *table, uint64_t hash);

static inline bool brg_table_is_crowded(const struct brg_table *table) {
  return brg_load_relaxed(&table->count) > brg_load_relaxed(&table->buckets);
}

/* For one thread at a time, while no entry is being freed. It calls malloc, and waits. */
void brg_table_grow(struct brg_table *table);
