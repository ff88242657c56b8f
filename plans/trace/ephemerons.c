#include "plans/trace/ephemerons.h"

#include <string.h>

#include "plans/trace/marker.h"

enum { LIST_LENGTH = 1024, WOKEN_AT_ONCE = 256, CHAINS_AT_ONCE = 4096 };

/* An ephemeron's link is NULL while it is on no list, so the last on a list links to itself. Links
 * are relaxed: only a scan's claim races for one, and the lists' heads order the rest. */

static struct brg_ephemeron *next_of(const struct brg_ephemeron *ephemeron) {
  struct brg_ephemeron *link = __atomic_load_n(&ephemeron->link, __ATOMIC_RELAXED);
  return link == ephemeron ? NULL : link;
}

static void set_next(struct brg_ephemeron *ephemeron, struct brg_ephemeron *next) {
  __atomic_store_n(&ephemeron->link, next ? next : ephemeron, __ATOMIC_RELAXED);
}

static struct brg_ephemeron *pop(struct brg_ephemeron **list) {
  struct brg_ephemeron *first = *list;
  if (first) *list = next_of(first);
  return first;
}

static brg_ref key_of(const struct brg_ephemeron *ephemeron) {
  return __atomic_load_n(&ephemeron->key, __ATOMIC_ACQUIRE); /* pairs with brg_store */
}

static void prepend(struct brg_ephemeron *_Atomic *head, struct brg_ephemeron *first,
                    struct brg_ephemeron *last) {
  struct brg_ephemeron *old = brg_load_relaxed(head);
  /* The swap pairs with those of other adders; the bucket orders takers. */
  do set_next(last, old);
  while (!brg_cas_acq_rel(head, &old, first));
}

static void hand_in(struct brg_shards *shards, struct brg_ephemeron_list *list) {
  if (!list->first) return;
  /* The count and the bit order nothing: the sentinel reads them, after the bucket's packets. */
  size_t shard = brg_add_relaxed(&shards->count, list->count) / LIST_LENGTH % BRG_SHARDS;
  prepend(&shards->lists[shard], list->first, list->last);
  brg_or_acq_rel(&shards->filled, brg_bit(shard));
  *list = (struct brg_ephemeron_list){0};
}

static void add(struct brg_shards *shards, struct brg_ephemeron_list *list,
                struct brg_ephemeron *ephemeron) {
  set_next(ephemeron, list->first);
  if (!list->first) list->last = ephemeron;
  list->first = ephemeron;
  if (++list->count == LIST_LENGTH) hand_in(shards, list);
}

void brg_ephemerons_hand_in(struct brg_marker *marker) {
  hand_in(&marker->trace->ephemerons.unsorted, &marker->ephemerons.unsorted);
  hand_in(&marker->trace->ephemerons.valueless, &marker->ephemerons.valueless);
}

/* Updates the key, and returns whether it has been reached. */
static bool key_survives(const struct brg_trace *trace, struct brg_ephemeron *ephemeron) {
  brg_ref key = key_of(ephemeron), now = brg_trace_survivor(trace, key);
  /* Pairs with key_of. */
  if (now && now != key) __atomic_store_n(&ephemeron->key, now, __ATOMIC_RELEASE);
  return now != NULL;
}

void brg_visit_ephemeron(struct brg_visitor *visitor, struct brg_ephemeron *ephemeron) {
  const struct brg_observer *observer = visitor->tracer->observer;
  if (observer && !observer->ephemerons_to) {
    brg_visit(visitor, &ephemeron->key);
    brg_visit(visitor, &ephemeron->value);
    return;
  }
  if (observer) visitor = observer->ephemerons_to;
  struct brg_marker *marker = brg_marker_of(visitor);
  struct brg_ephemeron_tables *tables = &marker->trace->ephemerons;
  struct brg_ephemeron *unlisted = NULL;
  /* One that is listed already keeps its key as it is, since it may be filed under that address. */
  if (!key_of(ephemeron) || __atomic_load_n(&ephemeron->link, __ATOMIC_RELAXED)) return;
  if (key_survives(marker->trace, ephemeron)) {
    brg_visit(visitor, &ephemeron->value);
  } else if (__atomic_compare_exchange_n(&ephemeron->link, &unlisted, ephemeron, false,
                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    /* Relaxed: any value that a mutator stores from now on is kept by the snapshot. */
    if (__atomic_load_n(&ephemeron->value, __ATOMIC_RELAXED))
      add(&tables->unsorted, &marker->ephemerons.unsorted, ephemeron);
    else
      add(&tables->valueless, &marker->ephemerons.valueless, ephemeron);
  }
}

static void visit_ephemerons(void *first, size_t count, struct brg_visitor *visitor) {
  for (size_t i = 0; i < count; i++)
    brg_visit_ephemeron(visitor, (struct brg_ephemeron *)first + i);
}

const struct brg_element brg_ephemerons = {sizeof(struct brg_ephemeron), visit_ephemerons};

/* Neighbouring keys get neighbouring chains. */
static size_t chain_index(const struct brg_ephemeron_tables *tables, brg_ref key) {
  uintptr_t granule = (uintptr_t)key / BRG_GRANULE;
  return (granule + (granule / 256 * UINT64_C(0x9e3779b97f4a7c15) >> 24)) &
         (tables->chain_count - 1);
}

static void file(struct brg_ephemeron_tables *tables, struct brg_ephemeron *ephemeron) {
  prepend(&tables->chains[chain_index(tables, key_of(ephemeron))], ephemeron, ephemeron);
}

void brg_ephemerons_wake(struct brg_marker *marker, brg_ref key) {
  struct brg_ephemeron_tables *tables = &marker->trace->ephemerons;
  if (!tables->chain_count) return;
  size_t index = chain_index(tables, key);
  /* Relaxed: the lock orders the chain, and while values are followed it only shrinks. */
  if (!brg_load_relaxed(&tables->chains[index])) return;
  brg_lock(&tables->locks[index % BRG_FEW_CHAINS]);
  struct brg_ephemeron *rest = brg_load_relaxed(&tables->chains[index]), *kept = NULL;
  for (struct brg_ephemeron *ephemeron; (ephemeron = pop(&rest));) {
    struct brg_ephemeron **list = key_of(ephemeron) == key ? &marker->ephemerons.woken : &kept;
    set_next(ephemeron, *list);
    *list = ephemeron;
  }
  brg_store_relaxed(&tables->chains[index], kept);
  brg_unlock(&tables->locks[index % BRG_FEW_CHAINS]);
}

static void unlist(struct brg_ephemeron *ephemeron) {
  __atomic_store_n(&ephemeron->link, NULL, __ATOMIC_RELAXED);
}

void brg_ephemerons_follow_woken(struct brg_marker *marker) {
  for (int i = 0; i < WOKEN_AT_ONCE && marker->ephemerons.woken; i++) {
    struct brg_ephemeron *ephemeron = pop(&marker->ephemerons.woken);
    key_survives(marker->trace, ephemeron);
    unlist(ephemeron);
    /* Not deferred, since it may be the next key of a chain. Ordered as in brg_visit. */
    brg_ref value = __atomic_load_n(&ephemeron->value, __ATOMIC_ACQUIRE);
    brg_ref now = brg_visit_slow(&marker->tracer.visitor, &ephemeron->value, value);
    if (now != value) __atomic_store_n(&ephemeron->value, now, __ATOMIC_RELEASE);
  }
}

/* The packets sort, follow and clear_list each have a list in their first word. */

static void sort(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_trace *trace = brg_trace_of(worker);
  struct brg_arena *arena = &trace->space->arena;
  struct brg_ephemeron_list ready = {0};
  for (struct brg_ephemeron *list = packet->words[0].pointer, *ephemeron;
       (ephemeron = pop(&list));) {
    if (!key_of(ephemeron) || key_survives(trace, ephemeron)) {
      add(&trace->ephemerons.ready, &ready, ephemeron);
      continue;
    }
    file(&trace->ephemerons, ephemeron);
    size_t index = brg_offset_of(arena, key_of(ephemeron)) / BRG_BLOCK_BYTES;
    /* Relaxed: nothing marks until the sentinel has run again. */
    if (brg_load_relaxed(&arena->blocks[index].watched)) continue;
    brg_store_relaxed(&arena->blocks[index].watched, true);
    __atomic_store_n(&arena->routes[index], BRG_BLOCK_SPECIAL, __ATOMIC_RELAXED);
  }
  hand_in(&trace->ephemerons.ready, &ready);
}

static void follow(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_marker *marker = brg_marker_begin(worker);
  marker->ephemerons.woken = packet->words[0].pointer;
  brg_marker_finish(marker);
}

static void clear_dead(const struct brg_trace *trace, struct brg_ephemeron *list) {
  for (struct brg_ephemeron *ephemeron; (ephemeron = pop(&list));) {
    if (!key_survives(trace, ephemeron)) ephemeron->key = ephemeron->value = NULL;
    unlist(ephemeron);
  }
}

static void clear_list(struct brg_worker *worker, struct brg_packet *packet) {
  clear_dead(brg_trace_of(worker), packet->words[0].pointer);
}

static void clear_chains(struct brg_worker *worker, struct brg_packet *packet) {
  const struct brg_trace *trace = brg_trace_of(worker);
  for (struct brg_range piece; brg_range_next(worker, packet, CHAINS_AT_ONCE, &piece);)
    for (size_t i = piece.from; i < piece.to; i++)
      clear_dead(trace, brg_load_relaxed(&trace->ephemerons.chains[i]));
}

/* The rest is for the sentinel, beside which nothing runs until it spawns: all is relaxed. */

static bool spawn_each(struct brg_worker *worker, struct brg_shards *shards,
                       const struct brg_packet_kind *kind) {
  uint64_t filled = brg_load_relaxed(&shards->filled);
  if (!filled) return false;
  brg_store_relaxed(&shards->filled, 0);
  brg_store_relaxed(&shards->count, 0);
  BRG_FOR_EACH_BIT (shard, filled)
    brg_spawn_few(worker, &(struct brg_packet){
                              kind, {{.pointer = brg_swap_acq_rel(&shards->lists[shard], NULL)}}});
  return true;
}

static void free_run(struct brg_space *space, struct brg_run run) {
  if (!run.bytes) return;
  brg_lock(&space->lock);
  brg_pages_free(&space->pages, run.offset, run.bytes);
  brg_unlock(&space->lock);
}

/* Aims at a chain for each ephemeron. In a full heap it makes do with fewer. */
static void grow_chains(struct brg_trace *trace) {
  struct brg_ephemeron_tables *tables = &trace->ephemerons;
  struct brg_space *space = trace->space;
  if (!tables->chain_count) {
    tables->chains = memset((void *)tables->few_chains, 0, sizeof tables->few_chains);
    tables->chain_count = BRG_FEW_CHAINS;
  }
  if (tables->filed <= 2 * tables->chain_count) return;
  size_t count = (size_t)2 << (63 - __builtin_clzll(tables->filed));
  struct brg_run run = {0};
  brg_lock(&space->lock);
  while (count > tables->chain_count &&
         !(run = brg_pages_take(&space->pages, count * sizeof *tables->chains, BRG_EFFORT_RESERVE))
              .bytes)
    count /= 2;
  brg_unlock(&space->lock);
  if (!run.bytes) return;
  struct brg_ephemeron *_Atomic *old = tables->chains;
  size_t old_count = tables->chain_count;
  tables->chains = memset(space->arena.base + run.offset, 0, run.stale_bytes);
  tables->chain_count = count;
  for (size_t i = 0; i < old_count; i++)
    for (struct brg_ephemeron *list = brg_load_relaxed(&old[i]), *ephemeron;
         (ephemeron = pop(&list));)
      file(tables, ephemeron);
  free_run(space, tables->run);
  tables->run = run;
}

bool brg_ephemerons_advance(struct brg_worker *worker) {
  static const struct brg_packet_kind sorting = {"sort ephemerons", sort},
                                      following = {"follow ephemerons", follow};
  struct brg_trace *trace = brg_trace_of(worker);
  struct brg_ephemeron_tables *tables = &trace->ephemerons;
  size_t unsorted = brg_load_relaxed(&tables->unsorted.count);
  if (!unsorted) return spawn_each(worker, &tables->ready, &following);
  tables->filed += unsorted;
  grow_chains(trace);
  return spawn_each(worker, &tables->unsorted, &sorting);
}

bool brg_ephemerons_clear(struct brg_worker *worker) {
  static const struct brg_packet_kind lists = {"clear weak references", clear_list},
                                      chains = {"clear ephemerons", clear_chains};
  struct brg_trace *trace = brg_trace_of(worker);
  struct brg_ephemeron_tables *tables = &trace->ephemerons;
  if (tables->cleared) {
    free_run(trace->space, tables->run);
    tables->run = (struct brg_run){0};
    tables->chain_count = tables->filed = 0;
  }
  tables->cleared = tables->chain_count > 0;
  bool spawned = tables->cleared;
  if (spawned) brg_spawn_few(worker, &(struct brg_packet){&chains, {{0}, {tables->chain_count}}});
  return spawn_each(worker, &tables->valueless, &lists) || spawned;
}
