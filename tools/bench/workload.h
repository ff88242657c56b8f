/* What a workload is, and the helpers that workloads share. */
#pragma once

#include "object.h"
#include "program.h"
#include COLLECTOR /* the adapter; README.md lists what it defines */

typedef struct samples {
  size_t count;
  uint64_t ns[8192];
} samples;

typedef struct workload {
  const char *name;
  size_t live_bytes;                            /* peak reachable bytes of one mutator */
  uint64_t (*run)(mutator *m, samples *pauses); /* returns a checksum */
} workload;

static inline object **push(mutator *m, object *o) {
  object **slot = &m->roots.slots[m->roots.count++];
  *slot = o;
  return slot;
}

/* Clears the slot, so that a conservative collector retains nothing by it. */
static inline object *pop(mutator *m) {
  object **slot = &m->roots.slots[--m->roots.count];
  object *o = *slot;
  *slot = NULL;
  return o;
}

static inline object *new_node(mutator *m, uintptr_t value) {
  object *node = collector_alloc(m, 2, 1);
  object_raw(node)[0] = value;
  return node;
}

enum { NODE_BYTES = 32 };
#define TREE_NODES(depth) (((size_t)2 << (depth)) - 1)

/* Children first, so that every store initialises the newest object. */
static object *build_tree(mutator *m, int depth) {
  if (depth == 0) return new_node(m, 0);
  push(m, build_tree(m, depth - 1));
  push(m, build_tree(m, depth - 1));
  object *node = new_node(m, (uintptr_t)depth);
  node->refs[1] = pop(m);
  node->refs[0] = pop(m);
  return node;
}

static inline uint64_t sum_tree(object *node) {
  if (!node) return 0;
  return 1 + object_raw(node)[0] + sum_tree(node->refs[0]) + sum_tree(node->refs[1]);
}
