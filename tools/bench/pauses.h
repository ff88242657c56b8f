/* Workloads that build a heap, then time forced full collections of it. */
#pragma once

#include "workload.h"

/* The mutator computes for `gap_ns` between collections, as a real one does. */
static void time_collections(mutator *m, samples *pauses, size_t count, uint64_t gap_ns) {
  while (pauses->count < count) {
    for (uint64_t until = now_ns() + gap_ns; now_ns() < until;) {
    }
    uint64_t start = now_ns();
    collector_collect(m);
    pauses->ns[pauses->count++] = now_ns() - start;
  }
}

static uint64_t time_tree(mutator *m, samples *pauses, int depth, size_t count) {
  object **tree = push(m, build_tree(m, depth));
  time_collections(m, pauses, count, 300000);
  return sum_tree(*tree);
}

enum { BIG_DEPTH = 21, BIG_COLLECTIONS = 7 };
#define BIG_NODES TREE_NODES(BIG_DEPTH)
#define BIG_LIVE (BIG_NODES * (NODE_BYTES + 8))

/* pause-tiny: 1,023 objects, so the pause is the fixed cost of a collection. */
static uint64_t run_pause_tiny(mutator *m, samples *p) { return time_tree(m, p, 9, 2000); }

/* pause-small: 65,535 objects, about where a second worker starts to pay. */
static uint64_t run_pause_small(mutator *m, samples *p) { return time_tree(m, p, 15, 1000); }

/* mark-tree: 4M objects in allocation order. */
static uint64_t run_mark_tree(mutator *m, samples *p) {
  return time_tree(m, p, BIG_DEPTH, BIG_COLLECTIONS);
}

static object **fill_array(mutator *m) {
  object **array = push(m, collector_alloc(m, BIG_NODES, 0));
  for (size_t i = 0; i < BIG_NODES; i++) {
    object *node = new_node(m, i);
    collector_store(m, *array, i, node);
  }
  return array;
}

/* mark-array: one object holds all 4M references. */
static uint64_t run_mark_array(mutator *m, samples *pauses) {
  object **array = fill_array(m);
  time_collections(m, pauses, BIG_COLLECTIONS, 0);
  uint64_t sum = 0;
  for (size_t i = 0; i < BIG_NODES; i++) sum += object_raw((*array)->refs[i])[0];
  return sum;
}

/* mark-graph: 4M objects with two random edges each. No order suits them all. */
static uint64_t run_mark_graph(mutator *m, samples *pauses) {
  uint64_t random = 3, sum = 0;
  object *array = *fill_array(m);
  for (size_t i = 0; i < 2 * BIG_NODES; i++)
    collector_store(m, array->refs[i / 2], i % 2, array->refs[next_random(&random) % BIG_NODES]);
  pop(m);
  object **start = push(m, array->refs[0]);
  for (size_t i = 0; i < BIG_NODES; i++) collector_store(m, array, i, NULL);
  time_collections(m, pauses, BIG_COLLECTIONS, 0);
  object *node = *start;
  for (size_t step = 0; step < 1000000; step++) {
    node = node->refs[next_random(&random) % 2];
    sum += object_raw(node)[0];
  }
  return sum;
}

/* mark-list: a 4M-long chain. A second worker can only get in the way. */
static uint64_t run_mark_list(mutator *m, samples *pauses) {
  object **list = push(m, NULL);
  for (size_t i = 0; i < BIG_NODES; i++) {
    object *node = new_node(m, i);
    node->refs[0] = *list;
    *list = node;
  }
  time_collections(m, pauses, BIG_COLLECTIONS, 0);
  uint64_t sum = 0;
  for (object *node = *list; node; node = node->refs[0]) sum += object_raw(node)[0];
  return sum;
}
