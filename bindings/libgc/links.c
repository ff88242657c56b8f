#include "bindings/libgc/links.h"

#include "bindings/libgc/settings.h"
#include "bindings/libgc/table.h"
#include "bindings/libgc/threads.h"

struct link {
  uintptr_t word; /* its address */
  brg_ref target; /* one outside the heap never dies */
};

static struct table short_links = {.entry_bytes = sizeof(struct link)},
                    long_links = {.entry_bytes = sizeof(struct link)};

static bool target_survives(struct brg_worker *worker, void *entry) {
  struct link *link = entry;
  if (!link->target || brg_survivor(worker, link->target)) return true;
  *(void **)link->word = NULL;
  return false;
}

static bool holder_survives(struct brg_worker *worker, void *entry) {
  const void *word = (void *)((struct link *)entry)->word;
  return !is_in_heap(word) || brg_survivor(worker, brg_cell_at(&atlas, word).object);
}

static bool both_survive(struct brg_worker *worker, void *entry) {
  return target_survives(worker, entry) && holder_survives(worker, entry);
}

static void clear_short(struct brg_worker *worker, struct brg_packet *packet) {
  table_sweep(&short_links, worker, packet, target_survives);
}

static void forget_short(struct brg_worker *worker, struct brg_packet *packet) {
  table_sweep(&short_links, worker, packet, holder_survives);
}

static void settle_long(struct brg_worker *worker, struct brg_packet *packet) {
  table_sweep(&long_links, worker, packet, both_survive);
}

static void sweep(struct brg_worker *worker, const struct table *table,
                  const struct brg_packet_kind *kind) {
  if (table->count) kind->run(worker, &(struct brg_packet){kind, {{0}, {table->capacity}}});
}

void links_clear(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  static const struct brg_packet_kind clearing = {"clear links", clear_short};
  sweep(worker, &short_links, &clearing);
}

void links_settle(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  static const struct brg_packet_kind forgetting = {"forget links", forget_short},
                                      settling = {"long links", settle_long};
  sweep(worker, &short_links, &forgetting);
  sweep(worker, &long_links, &settling);
}

static uintptr_t checked(void **word) {
  if (!word || (uintptr_t)word % sizeof *word)
    fatal("a disappearing link cannot be at %p", (void *)word);
  return (uintptr_t)word;
}

/* With the lock. */
static int point(struct table *table, uintptr_t word, brg_ref target) {
  size_t before = table->count;
  struct link *link = table_put(table, word);
  if (!link) return GC_NO_MEMORY;
  link->target = target;
  return table->count > before ? GC_DONE : GC_DUPLICATE;
}

static int add(struct table *table, void **word, const void *target) {
  lock_tables();
  int result = point(table, checked(word), brg_cell_at(&atlas, target).object);
  unlock_tables();
  return result;
}

static int drop(struct table *table, void **word) {
  lock_tables();
  struct link *link = table_find(table, (uintptr_t)word);
  if (link) table_remove(table, link);
  unlock_tables();
  return link != NULL;
}

static int move(struct table *table, void **from, void **to) {
  lock_tables();
  struct link *link = table_find(table, (uintptr_t)from);
  int result = !link ? GC_NOT_FOUND : GC_DONE;
  if (link && from != to) {
    result =
        table_find(table, checked(to)) ? GC_DUPLICATE : point(table, (uintptr_t)to, link->target);
    if (result == GC_DONE) table_remove(table, table_find(table, (uintptr_t)from));
  }
  unlock_tables();
  return result;
}

EXPORT int GC_general_register_disappearing_link(void **word, const void *target) {
  return add(&short_links, word, target);
}

EXPORT int GC_register_disappearing_link(void **word) {
  if (!GC_base(word)) fatal("GC_register_disappearing_link: %p is in no object", (void *)word);
  return add(&short_links, word, word);
}

EXPORT int GC_unregister_disappearing_link(void **word) { return drop(&short_links, word); }
EXPORT int GC_move_disappearing_link(void **from, void **to) {
  return move(&short_links, from, to);
}

EXPORT int GC_register_long_link(void **word, const void *target) {
  return add(&long_links, word, target);
}

EXPORT int GC_unregister_long_link(void **word) { return drop(&long_links, word); }
EXPORT int GC_move_long_link(void **from, void **to) { return move(&long_links, from, to); }
