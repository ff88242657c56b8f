#include "plans/profile/table.h"

#include <stdlib.h>

enum { FIRST_BUCKETS = 1024, FREED_AT_ONCE = 4096 };

/* ThreadSanitizer does not see that a grace period follows its readers. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): its own names */
__attribute__((weak)) void __tsan_acquire(void *address);
__attribute__((weak)) void __tsan_release(void *address);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void end_reading(struct brg_table *table) {
  if (__tsan_release) __tsan_release(table);
  urcu_bp_read_unlock();
}

static void await_readers(struct brg_table *table) {
  urcu_bp_synchronize_rcu();
  if (__tsan_acquire) __tsan_acquire(table);
}

bool brg_table_init(struct brg_table *table) {
  table->map = cds_lfht_new_flavor(FIRST_BUCKETS, FIRST_BUCKETS, 0, 0, &urcu_bp_flavor, NULL);
  brg_store_relaxed(&table->buckets, FIRST_BUCKETS);
  return table->map != NULL;
}

void brg_table_add(struct brg_table *table, struct brg_table_entry *entry, uint64_t hash) {
  cds_lfht_node_init(&entry->node);
  /* Pairs with is_wanted, which then sees the whole entry. */
  brg_store_release(&entry->hash, hash);
  urcu_bp_read_lock();
  cds_lfht_add(table->map, hash, &entry->node);
  end_reading(table);
  brg_add_relaxed(&table->count, 1);
}

struct query {
  uint64_t hash;
  bool (*matches)(const struct brg_table_entry *entry, const void *key);
  const void *key;
};

static int is_wanted(struct cds_lfht_node *node, const void *wanted) {
  const struct query *query = wanted;
  const struct brg_table_entry *entry = (const struct brg_table_entry *)node;
  /* Pairs with brg_table_add. */
  return brg_load_acquire(&entry->hash) == query->hash &&
         (!query->matches || query->matches(entry, query->key));
}

static struct brg_table_entry *look_up(struct brg_table *table, const struct query *query) {
  struct cds_lfht_iter place;
  cds_lfht_lookup(table->map, query->hash, is_wanted, query, &place);
  return (struct brg_table_entry *)cds_lfht_iter_get_node(&place);
}

struct brg_table_entry *brg_table_find(struct brg_table *table, uint64_t hash,
                                       bool (*matches)(const struct brg_table_entry *entry,
                                                       const void *key),
                                       const void *key) {
  urcu_bp_read_lock();
  struct brg_table_entry *entry = look_up(table, &(struct query){hash, matches, key});
  end_reading(table);
  return entry;
}

struct brg_table_entry *brg_table_take(struct brg_table *table, uint64_t hash) {
  struct brg_table_entry *entry;
  urcu_bp_read_lock();
  do entry = look_up(table, &(struct query){hash});
  while (entry && cds_lfht_del(table->map, &entry->node) != 0);
  end_reading(table);
  if (entry) brg_sub_relaxed(&table->count, 1);
  return entry;
}

void brg_table_retire(struct brg_table *table, struct brg_table_entry *entry) {
  entry->next_retired = brg_load_relaxed(&table->retired);
  /* Pairs with free_retired. */
  while (!brg_cas_acq_rel(&table->retired, &entry->next_retired, entry)) {
  }
  brg_add_relaxed(&table->retired_count, 1);
}

static void free_retired(struct brg_table *table) {
  brg_store_relaxed(&table->retired_count, 0);
  /* Pairs with brg_table_retire. */
  struct brg_table_entry *entry = brg_swap_acq_rel(&table->retired, NULL);
  if (entry) await_readers(table);
  for (struct brg_table_entry *next; entry; entry = next) {
    next = entry->next_retired;
    free(entry);
  }
}

static bool is_crowded(const struct brg_table *table) {
  return brg_load_relaxed(&table->count) > brg_load_relaxed(&table->buckets);
}

bool brg_table_wants_upkeep(const struct brg_table *table) {
  return is_crowded(table) || brg_load_relaxed(&table->retired_count) >= FREED_AT_ONCE;
}

void brg_table_keep_up(struct brg_table *table) {
  if (!brg_table_wants_upkeep(table) || !brg_try_lock(&table->upkeep)) return;
  if (is_crowded(table)) {
    brg_count(&table->buckets, brg_load_relaxed(&table->buckets));
    cds_lfht_resize(table->map, brg_load_relaxed(&table->buckets));
  }
  free_retired(table);
  brg_unlock(&table->upkeep);
}

void brg_table_destroy(struct brg_table *table, void (*dispose)(void *entry)) {
  if (!table->map) return;
  struct cds_lfht_iter place;
  struct cds_lfht_node *node;
  urcu_bp_read_lock();
  cds_lfht_for_each(table->map, &place, node) {
    cds_lfht_del(table->map, node);
    if (dispose) dispose(node); /* there is no other reader, and `place` holds the next */
  }
  end_reading(table);
  free_retired(table);
  cds_lfht_destroy(table->map, NULL);
}
