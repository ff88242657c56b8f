/* Workloads unlike the yardstick's, in lifetime, object size and mutation rate. */
#pragma once

#include <string.h>

#include "structures.h"
#include "workload.h"

/* buffers: large objects of 8 to 512 KiB, replaced at random. One in four holds references. */

enum { BUFFERS = 600, BUFFER_MEAN_BYTES = 126000 };
#define BUFFERS_LIVE ((size_t)BUFFERS * BUFFER_MEAN_BYTES)

static uint64_t run_buffers(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t random = 4, sum = 0;
  object **table = push(m, collector_alloc(m, BUFFERS, 0));
  for (uint64_t i = 0; i < 30 * BUFFERS; i++) {
    size_t words = (size_t)1024 << next_random(&random) % 6;
    words += next_random(&random) % words;
    object **buffer = push(m, i % 4 ? collector_alloc(m, 0, words) : collector_alloc(m, words, 1));
    if (i % 4) memset(object_raw(*buffer), 0, words * sizeof(uintptr_t));
    for (size_t slot = 0; i % 4 == 0 && slot < words; slot += 256) {
      object *node = new_node(m, slot);
      collector_store(m, *buffer, slot, node);
    }
    object_raw(*buffer)[0] = i;
    collector_store(m, *table, i < BUFFERS ? i : next_random(&random) % BUFFERS, pop(m));
  }
  for (size_t i = 0; i < BUFFERS; i++) sum += object_raw((*table)->refs[i])[0];
  return sum;
}

/* queue: messages wait their turn in one long list, so every object dies in middle age. */

enum { QUEUE_LENGTH = 200000, MESSAGE_WORDS = 9 };
#define QUEUE_LIVE (QUEUE_LENGTH * (NODE_BYTES + (MESSAGE_WORDS + 1) * sizeof(uintptr_t)))

static uint64_t run_queue(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t sum = 0;
  object **head = push(m, new_node(m, 0)), **tail = push(m, *head);
  for (uint64_t i = 0; i < 40 * QUEUE_LENGTH; i++) {
    object_raw(*push(m, collector_alloc(m, 0, MESSAGE_WORDS)))[0] = i;
    object *node = new_node(m, i);
    node->refs[1] = pop(m);
    collector_store(m, *tail, 0, node);
    *tail = node;
    if (i < QUEUE_LENGTH) continue;
    object *gone = *head;
    *head = gone->refs[0];
    collector_store(m, gone, 0, NULL); /* or one stale pointer would hold every later message */
    sum += object_raw((*head)->refs[1])[0];
  }
  return sum;
}

/* rewire: an old graph whose edges change twenty times for each object that is allocated. */

enum { REWIRE_NODES = 100000, REWIRE_EDGES = 6 };
#define REWIRE_LIVE ((size_t)REWIRE_NODES * (8 + 64 + NODE_BYTES))

static uint64_t run_rewire(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t random = 5, sum = 0;
  object **nodes = push(m, collector_alloc(m, REWIRE_NODES, 0));
  for (size_t i = 0; i < REWIRE_NODES; i++) {
    object *node = collector_alloc(m, REWIRE_EDGES, 1);
    object_raw(node)[0] = i;
    collector_store(m, *nodes, i, node);
  }
  for (uint64_t i = 0; i < 30 * REWIRE_NODES; i++) {
    object *label = new_node(m, i), *node = (*nodes)->refs[next_random(&random) % REWIRE_NODES];
    collector_store(m, node, 0, label);
    for (size_t edge = 0; edge < 20; edge++) {
      object *other = (*nodes)->refs[(i * 7 + edge * 4999) % REWIRE_NODES];
      collector_store(m, other, 1 + edge % (REWIRE_EDGES - 1), node);
      node = other;
    }
  }
  for (size_t i = 0; i < REWIRE_NODES; i++)
    sum += object_raw((*nodes)->refs[i]->refs[1] ?: (*nodes)->refs[i])[0];
  return sum;
}

/* tries: a persistent map, each update of which copies a path of wide nodes. Nothing is mutated. */

enum { TRIE_WIDTH = 16, TRIE_DEPTH = 4, TRIE_KEYS = 1 << 16 };
#define TRIES_LIVE ((size_t)TRIE_KEYS * (NODE_BYTES + 10))

static object *trie_with(mutator *m, object *node, int depth, uint64_t key, uint64_t value) {
  if (depth == 0) return new_node(m, value);
  object **old = push(m, node);
  push(m, trie_with(m, node ? node->refs[key % TRIE_WIDTH] : NULL, depth - 1, key / TRIE_WIDTH,
                    value));
  object *copy = collector_alloc(m, TRIE_WIDTH, 0);
  if (*old) memcpy(copy->refs, (*old)->refs, TRIE_WIDTH * sizeof(object *));
  copy->refs[key % TRIE_WIDTH] = pop(m);
  pop(m);
  return copy;
}

static uint64_t trie_sum(object *node, int depth) {
  if (!node || depth == 0) return node ? object_raw(node)[0] : 0;
  uint64_t sum = 0;
  for (size_t i = 0; i < TRIE_WIDTH; i++) sum += trie_sum(node->refs[i], depth - 1);
  return sum;
}

static uint64_t run_tries(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t random = 6;
  object **map = push(m, NULL);
  for (uint64_t i = 0; i < 12 * TRIE_KEYS; i++) {
    object *next = trie_with(m, *map, TRIE_DEPTH, next_random(&random) % TRIE_KEYS, i);
    *map = next;
  }
  return trie_sum(*map, TRIE_DEPTH);
}

/* phases: each phase builds a list of objects of its own size, and one in 64 of them outlives it.
 */

enum { PHASES = 24, PHASE_BYTES = 24 << 20, PHASE_KEEPS = 64 };
#define PHASES_LIVE ((size_t)PHASE_BYTES + PHASES * (PHASE_BYTES / PHASE_KEEPS))

static uint64_t run_phases(mutator *m, samples *pauses) {
  (void)pauses;
  static const size_t raw_words[] = {1, 5, 13, 3, 29, 9, 61, 21};
  uint64_t sum = 0;
  object **kept = push(m, NULL), **list = push(m, NULL);
  for (size_t phase = 0; phase < PHASES; phase++, *list = NULL) {
    size_t raw = raw_words[phase % 8];
    for (size_t i = 0; i < PHASE_BYTES / object_bytes_for(2, raw); i++) {
      object *node = collector_alloc(m, 2, raw), **to = i % PHASE_KEEPS ? list : kept;
      object_raw(node)[0] = i;
      node->refs[0] = *to;
      *to = node;
    }
    for (object *node = *list, *next; node; node = next) {
      sum += object_raw(node)[0];
      next = node->refs[0];
      collector_store(m, node, 0, NULL);
    }
  }
  for (object *node = *kept; node; node = node->refs[0]) sum += object_raw(node)[0];
  return sum;
}

/* flurry: a tiny heap. One object in 64 outlasts a few collections, and leaves its block ragged. */

enum { FLURRY_SLOTS = 5000, FLURRY_LIVE = 1 << 20 }; /* mostly what any heap needs */

static uint64_t run_flurry(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t random = 13, sum = 0;
  object **kept = push(m, collector_alloc(m, FLURRY_SLOTS, 0));
  for (size_t i = 0; i < 6000 * FLURRY_SLOTS; i++) {
    object *made = collector_alloc(m, 1 + i % 3, 1 + i % 5);
    object_raw(made)[0] = i;
    if (i % 64 == 0) collector_store(m, *kept, next_random(&random) % FLURRY_SLOTS, made);
  }
  for (size_t i = 0; i < FLURRY_SLOTS; i++) sum += object_raw((*kept)->refs[i])[0];
  return sum;
}

/* forest: a large, slowly changing heap of small trees, under a stream of short-lived ones. */

enum { FOREST_DEPTH = 6, FOREST_TREES = 33000 };
#define FOREST_LIVE (FOREST_TREES * (8 + TREE_NODES(FOREST_DEPTH) * NODE_BYTES))

static uint64_t tend_forest(mutator *m, size_t trees) {
  uint64_t random = 7, sum = 0;
  object **forest = push(m, collector_alloc(m, trees, 0));
  for (size_t i = 0; i < 6 * trees; i++) {
    object *tree = build_tree(m, FOREST_DEPTH);
    if (i < trees || i % 8 == 0)
      collector_store(m, *forest, i < trees ? i : next_random(&random) % trees, tree);
    sum += object_raw(tree)[0];
  }
  return sum + sum_tree((*forest)->refs[trees / 2]);
}

static uint64_t run_forest(mutator *m, samples *pauses) {
  (void)pauses;
  return tend_forest(m, FOREST_TREES);
}

/* Ten times as much: at -x 3, a heap of 3.8 GiB. */
static uint64_t run_big_forest(mutator *m, samples *pauses) {
  (void)pauses;
  return tend_forest(m, (size_t)10 * FOREST_TREES);
}

#define MORE_WORKLOAD_ROWS                                                            \
  {"buffers", BUFFERS_LIVE, run_buffers}, {"queue", QUEUE_LIVE, run_queue},           \
      {"rewire", REWIRE_LIVE, run_rewire}, {"tries", TRIES_LIVE, run_tries},          \
      {"phases", PHASES_LIVE, run_phases}, {"forest", FOREST_LIVE, run_forest},       \
      {"big-forest", 10 * FOREST_LIVE, run_big_forest}, {"lru", LRU_LIVE, run_lru},   \
      {"terms", TERMS_LIVE, run_terms}, {"sorts", SORTS_LIVE, run_sorts},             \
      {"vectors", VECTORS_LIVE, run_vectors}, {"classes", CLASSES_LIVE, run_classes}, \
      {"flurry", FLURRY_LIVE, run_flurry},
