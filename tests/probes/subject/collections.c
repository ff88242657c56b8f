/* A heap that holds a tree, with a second mutator for each pause to wait for. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tests/probes/subject/subject.h"

enum { DEPTH = 13 };

struct brg_object {
  brg_ref left, right;
};

static struct brg_heap *heap;
static struct brg_mutator *collector;
static brg_ref subtrees[DEPTH + 2]; /* the roots */
static _Atomic bool bystander_stays;

static void scan(brg_ref node, struct brg_visitor *visitor) {
  brg_visit(visitor, &node->left);
  brg_visit(visitor, &node->right);
}

static void thread_roots(void *thread, struct brg_visitor *visitor) {
  brg_ref *roots = thread;
  for (size_t i = 0; roots && i < DEPTH + 2; i++) brg_visit(visitor, &roots[i]);
}

/* Leaves the tree in `*root`, and uses the roots after it on the way. */
static void grow(brg_ref *root, unsigned depth) {
  if (depth > 0) {
    grow(root, depth - 1);
    grow(root + 1, depth - 1);
  }
  brg_ref node = brg_alloc(collector, sizeof *node);
  if (!node) abort();
  *node = depth > 0 ? (struct brg_object){root[0], root[1]} : (struct brg_object){0};
  *root = node;
}

static void start_heap(void) {
  static const struct brg_binding binding = {
      .allows = BRG_MOVING | BRG_BARRIER, .scan = scan, .thread_roots = thread_roots};
  heap =
      brg_heap_create(&(struct brg_heap_spec){.binding = &binding, .defaults = "workers=4"}, NULL);
  if (!heap || !(collector = brg_attach(heap, subtrees, NULL))) abort();
  grow(subtrees, DEPTH);
}

static void *stand_by(void *unused) {
  pthread_setname_np(pthread_self(), "bystander");
  struct brg_mutator *mutator = brg_attach(heap, NULL, NULL);
  for (bystander_stays = true; bystander_stays; sched_yield()) brg_poll(mutator);
  brg_detach(mutator);
  return unused;
}

struct brg_heap *run_collections(long count) {
  if (!heap) start_heap();
  pthread_t bystander;
  if (pthread_create(&bystander, NULL, stand_by, NULL) != 0) abort();
  while (!bystander_stays) sched_yield();
  for (long i = 0; i < count; i++) brg_collect(collector);
  bystander_stays = false;
  pthread_join(bystander, NULL);
  return heap;
}

void fall_behind(void) {
  while (collector->barrier_span) brg_alloc_leaf(collector, 1024);
  struct brg_ramp ramp = brg_ramp_up_begin(collector);
  while (!collector->barrier_span) brg_alloc_leaf(collector, 1024);
  brg_ramp_up_end(collector, ramp);
}
