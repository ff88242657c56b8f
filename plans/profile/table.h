/* A concurrent map: liburcu's lock-free hash table, with the bp flavour of RCU.
 *
 * Adding, finding and taking neither wait nor call malloc, since a thread stopped by a signal may
 * hold its lock. What does, growing and freeing, is upkeep, for a thread in a blocking region. */
#pragma once

#include <brigade/base.h>
#include <urcu/urcu-bp.h>
/* The flavour comes first. */
#include <urcu/rculfhash.h>

#include "scheduler/lock.h"
#include "scheduler/support.h"

/* The first member of what a table holds. */
struct brg_table_entry {
  struct cds_lfht_node node;
  _Atomic uint64_t hash;
  struct brg_table_entry *next_retired;
};

struct brg_table {
  struct cds_lfht *map;
  struct brg_lock upkeep;
  struct brg_table_entry *_Atomic retired;
  _Atomic size_t buckets, count, retired_count; /* relaxed: they only say when upkeep is due */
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

/* Removes the oldest entry with this hash. Read it, then retire it: upkeep will free() it. */
struct brg_table_entry *brg_table_take(struct brg_table *table, uint64_t hash);
void brg_table_retire(struct brg_table *table, struct brg_table_entry *entry);

bool brg_table_wants_upkeep(const struct brg_table *table);
void brg_table_keep_up(struct brg_table *table);
