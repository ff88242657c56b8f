/* Workloads on the data structures that programs keep, whose objects end up scattered. */
#pragma once

#include "workload.h"

/* lru: a hash table of strings, whose entries are also on a list in the order of their last use. */

enum { CHAIN, NEWER, OLDER, TEXT, LRU_ENTRIES = 150000, LRU_BUCKETS = 1 << 17 };
#define LRU_LIVE ((size_t)LRU_ENTRIES * (48 + 64) + LRU_BUCKETS * sizeof(object *))

static void lru_unlink(mutator *m, object *entry) {
  collector_store(m, entry->refs[NEWER], OLDER, entry->refs[OLDER]);
  collector_store(m, entry->refs[OLDER], NEWER, entry->refs[NEWER]);
}

static void lru_make_newest(mutator *m, object *ring, object *entry) {
  collector_store(m, entry, NEWER, ring);
  collector_store(m, entry, OLDER, ring->refs[OLDER]);
  collector_store(m, ring->refs[OLDER], NEWER, entry);
  collector_store(m, ring, OLDER, entry);
}

static void lru_evict(mutator *m, object *table, object *entry) {
  object *holder = table;
  size_t slot = object_raw(entry)[0] % LRU_BUCKETS;
  for (; holder->refs[slot] != entry; slot = CHAIN) holder = holder->refs[slot];
  collector_store(m, holder, slot, entry->refs[CHAIN]);
  lru_unlink(m, entry);
  for (slot = CHAIN; slot < TEXT; slot++) collector_store(m, entry, slot, NULL);
}

static uint64_t run_lru(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t random = 8, sum = 0, count = 0;
  object **table = push(m, collector_alloc(m, LRU_BUCKETS, 0));
  object **ring = push(m, collector_alloc(m, 4, 1));
  (*ring)->refs[NEWER] = (*ring)->refs[OLDER] = *ring;
  for (uint64_t i = 0; i < 20 * LRU_ENTRIES; i++) {
    uint64_t key = next_random(&random) % (2 * LRU_ENTRIES);
    object **text = push(m, collector_alloc(m, 0, 2 + key % 10));
    object_raw(*text)[0] = i;
    object *entry = (*table)->refs[key % LRU_BUCKETS];
    while (entry && object_raw(entry)[0] != key) entry = entry->refs[CHAIN];
    if (entry) {
      sum += object_raw(entry->refs[TEXT])[0];
      lru_unlink(m, entry);
    } else {
      entry = collector_alloc(m, 4, 1);
      object_raw(entry)[0] = key;
      entry->refs[TEXT] = *text;
      entry->refs[CHAIN] = (*table)->refs[key % LRU_BUCKETS];
      collector_store(m, *table, key % LRU_BUCKETS, entry);
      if (++count > LRU_ENTRIES) lru_evict(m, *table, (*ring)->refs[NEWER]);
    }
    lru_make_newest(m, *ring, entry);
    pop(m);
  }
  return sum;
}

/* terms: expressions of mixed arity. A rewrite copies one path, and shares all beside it. */

enum { TERMS = 4000, TERM_DEPTH = 6 };
#define TERMS_LIVE ((size_t)TERMS * 8800)

static object *random_term(mutator *m, uint64_t *random, int depth) {
  uint64_t r = next_random(random);
  size_t arity = depth > 0 && r % 8 ? 1 + (r >> 8) % 4 : 0;
  for (size_t i = 0; i < arity; i++) push(m, random_term(m, random, depth - 1));
  object *term = collector_alloc(m, arity, arity ? 1 : 1 + (r >> 16) % 4);
  while (arity > 0) term->refs[--arity] = pop(m);
  object_raw(term)[0] = r % 1000;
  return term;
}

static object *rewritten(mutator *m, uint64_t *random, object *term, int depth) {
  size_t arity = header_refs(term->header), chosen = next_random(random);
  if (arity == 0 || (chosen >> 8) % 8 == 0) return random_term(m, random, depth);
  object **old = push(m, term);
  push(m, rewritten(m, random, term->refs[chosen % arity], depth - 1));
  object *copy = collector_alloc(m, arity, 1);
  for (size_t i = 0; i < arity; i++) copy->refs[i] = (*old)->refs[i];
  copy->refs[chosen % arity] = pop(m);
  object_raw(copy)[0] = object_raw(pop(m))[0] + 1;
  return copy;
}

static uint64_t run_terms(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t random = 9, sum = 0;
  object **terms = push(m, collector_alloc(m, TERMS, 0));
  for (size_t i = 0; i < 80 * TERMS; i++) {
    size_t slot = i < TERMS ? i : next_random(&random) % TERMS;
    object *term = i < TERMS ? random_term(m, &random, TERM_DEPTH)
                             : rewritten(m, &random, (*terms)->refs[slot], TERM_DEPTH);
    sum += object_raw(term)[0];
    collector_store(m, *terms, slot, term);
  }
  return sum;
}

/* sorts: lists of boxed numbers, merge-sorted in place, so that every link leads far away. */

enum { SORTS_LISTS = 8, SORTS_LENGTH = 1 << 15 };
#define SORTS_LIVE ((size_t)(SORTS_LISTS + 1) * SORTS_LENGTH * (NODE_BYTES + 16))

static uintptr_t boxed(object *cell) { return object_raw(cell->refs[1])[0]; }

/* Takes `length` cells off `*rest`. `head` is a scratch cell. Does not allocate. */
static object *merge_sort(mutator *m, object *head, object **rest, size_t length) {
  object *sides[2] = {*rest}, *tail = head;
  if (length == 1) {
    *rest = sides[0]->refs[0];
    collector_store(m, sides[0], 0, NULL);
    return sides[0];
  }
  for (size_t side = 0; side < 2; side++) sides[side] = merge_sort(m, head, rest, length / 2);
  while (sides[0] && sides[1]) {
    size_t side = boxed(sides[1]) < boxed(sides[0]);
    collector_store(m, tail, 0, sides[side]);
    tail = sides[side];
    sides[side] = tail->refs[0];
  }
  collector_store(m, tail, 0, sides[!sides[0]]);
  return head->refs[0];
}

static uint64_t run_sorts(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t random = 10, sum = 0;
  object **lists = push(m, collector_alloc(m, SORTS_LISTS, 0)), **head = push(m, new_node(m, 0));
  for (size_t round = 0; round < 6 * SORTS_LISTS; round++) {
    object **list = push(m, NULL);
    for (size_t i = 0; i < SORTS_LENGTH; i++) {
      for (int scratch = 0; scratch < 6; scratch++) new_node(m, i);
      object_raw(*push(m, collector_alloc(m, 0, 1)))[0] = next_random(&random) >> 20;
      object *cell = new_node(m, i);
      cell->refs[1] = pop(m);
      cell->refs[0] = *list;
      *list = cell;
    }
    collector_store(m, *lists, round % SORTS_LISTS, merge_sort(m, *head, list, SORTS_LENGTH));
    object *sorted = (*lists)->refs[round % SORTS_LISTS];
    for (size_t i = 0; i < 100; i++, sorted = sorted->refs[0]) sum = sum * 31 + boxed(sorted);
    pop(m);
  }
  return sum;
}

/* vectors: arrays of boxed numbers, which double as they grow. One in fifty is long. */

enum { VECTORS = 2000 };
#define VECTORS_LIVE ((size_t)VECTORS * 14000)

static uint64_t run_vectors(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t random = 11, sum = 0;
  object **vectors = push(m, collector_alloc(m, VECTORS, 0));
  for (size_t round = 0; round < 24 * VECTORS; round++) {
    size_t length = 1 + next_random(&random) % (round % 50 ? 400 : 20000), room = 4;
    object **vector = push(m, collector_alloc(m, room, 0));
    for (size_t i = 0; i < length; i++) {
      if (i == room) {
        object *larger = collector_alloc(m, room *= 2, 0);
        for (size_t copied = 0; copied < i; copied++)
          larger->refs[copied] = (*vector)->refs[copied];
        *vector = larger;
      }
      object *number = collector_alloc(m, 0, 1);
      object_raw(number)[0] = i;
      collector_store(m, *vector, i, number);
    }
    collector_store(m, *vectors, next_random(&random) % VECTORS, pop(m));
  }
  for (size_t i = 0; i < VECTORS; i++) {
    object *vector = (*vectors)->refs[i];
    for (size_t at = 0; vector && at < header_refs(vector->header) && vector->refs[at]; at++)
      sum += object_raw(vector->refs[at])[0];
  }
  return sum;
}

/* classes: lists of instances, each of which refers to one of a few classes. */

enum { CLASSES = 64, CLASSES_LISTS = 16, CLASSES_LENGTH = 40000 };
#define CLASSES_LIVE ((size_t)(CLASSES_LISTS + 1) * CLASSES_LENGTH * 40)

static uint64_t run_classes(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t random = 12, sum = 0;
  object **classes = push(m, collector_alloc(m, CLASSES, 0));
  object **lists = push(m, collector_alloc(m, CLASSES_LISTS, 0));
  for (size_t i = 0; i < CLASSES; i++) {
    object *class = collector_alloc(m, 20, 1);
    object_raw(class)[0] = i;
    collector_store(m, *classes, i, class);
  }
  for (size_t round = 0; round < 30 * CLASSES_LISTS; round++) {
    object **list = push(m, NULL);
    for (size_t i = 0; i < CLASSES_LENGTH; i++) {
      object *instance = collector_alloc(m, 2, 1 + i % 2 * 2);
      instance->refs[0] = (*classes)->refs[next_random(&random) % CLASSES];
      instance->refs[1] = *list;
      *list = instance;
    }
    collector_store(m, *lists, next_random(&random) % CLASSES_LISTS, pop(m));
  }
  for (size_t i = 0; i < CLASSES_LISTS; i++)
    for (object *instance = (*lists)->refs[i]; instance; instance = instance->refs[1])
      sum += object_raw(instance->refs[0])[0];
  return sum;
}
