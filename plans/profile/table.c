#include "plans/profile/table.h"

#include <signal.h>
#include <urcu/flavor.h>

enum { FIRST_BUCKETS = 1024 };

static void do_nothing(void) {}

static int is_reading(void) { return true; }

/* liburcu waits for readers only to shrink a table, and defers work only to resize one unasked. */
static const struct rcu_flavor_struct under_lane_locks = {
    .read_lock = do_nothing,
    .read_unlock = do_nothing,
    .read_ongoing = is_reading,
    .read_quiescent_state = do_nothing,
    .thread_offline = do_nothing,
    .thread_online = do_nothing,
    .register_thread = do_nothing,
    .unregister_thread = do_nothing,
};

bool brg_table_init(struct brg_table *table) {
  table->map = cds_lfht_new_flavor(FIRST_BUCKETS, FIRST_BUCKETS, 0, 0, &under_lane_locks, NULL);
  brg_store_relaxed(&table->buckets, FIRST_BUCKETS);
  return table->map != NULL;
}

void brg_table_add(struct brg_table *table, struct brg_table_entry *entry, uint64_t hash) {
  cds_lfht_node_init(&entry->node);
  /* Pairs with is_wanted, which then sees the whole entry. */
  brg_store_release(&entry->hash, hash);
  cds_lfht_add(table->map, hash, &entry->node);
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
  return look_up(table, &(struct query){hash, matches, key});
}

struct brg_table_entry *brg_table_take(struct brg_table *table, uint64_t hash) {
  struct brg_table_entry *entry;
  do entry = look_up(table, &(struct query){hash});
  while (entry && cds_lfht_del(table->map, &entry->node) != 0);
  if (entry) brg_sub_relaxed(&table->count, 1);
  return entry;
}

/* liburcu starts threads for a large table. They inherit this mask, and so run no VM's handler. */
void brg_table_grow(struct brg_table *table) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  brg_count(&table->buckets, brg_load_relaxed(&table->buckets));
  cds_lfht_resize(table->map, brg_load_relaxed(&table->buckets));
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void brg_table_destroy(struct brg_table *table, void (*dispose)(void *entry)) {
  if (!table->map) return;
  struct cds_lfht_iter place;
  struct cds_lfht_node *node;
  cds_lfht_for_each(table->map, &place, node) {
    cds_lfht_del(table->map, node);
    if (dispose) dispose(node); /* there is no other reader, and `place` holds the next */
  }
  cds_lfht_destroy(table->map, NULL);
}
