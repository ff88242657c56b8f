/* A small VM for the collector's tests, and the list of plans to run it on. A call here that cannot
 * do its job, and has no result to say so, aborts with the reason. */
#pragma once

#include <brigade/brigade.h>
#include <brigade/policy.h>
#include <pthread.h>
#include <stdatomic.h>

#include "tests/support/suite.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static const bool sanitized = SANITIZED;

/* A count or size, cut down under sanitizers. */
static inline size_t scaled(size_t plain) { return sanitized ? plain / 16 : plain; }

/* ---- Plans ---- */

enum trait {
  ANY_PLAN = 0,
  COLLECTS = 1,
  HAS_NURSERY = 2,
  DEFRAGMENTS = 4, /* moves objects if it may and must */
  ALWAYS_MOVES = 8,
  MAY_STAY = 16, /* works for a binding that forbids moving */
  MARKS_CONCURRENTLY = 32,
};

struct plan {
  const char *name;
  unsigned needs, traits;
  size_t next;
};

/* Steps through the plans that have all the traits, and prints each one's name:
 *   for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) ... */
bool next_plan(struct plan *plan, unsigned traits);

/* A scenario's count or size, in full on the default plan and an eighth of it on the others. */
static inline size_t scaled_for(struct plan plan, size_t full) {
  return scaled(plan.next == 1 ? full : full / 8);
}

/* ---- The VM ---- */

struct brg_object {
  uint64_t number;
  size_t count;
  brg_ref slots[];
};

/* What a list's node takes, unless it is padded. */
enum { NODE_BYTES = 32 };

struct vm_thread {
  struct brg_mutator *mutator;
  brg_ref roots[4];
};

/* Before it starts, a test may set hooks or a scan in `binding`, and the next four fields. */
struct vm {
  struct brg_binding binding;
  unsigned forbids; /* of BRG_MOVING and BRG_BARRIER */
  struct brg_pool *pool;
  const struct brg_plan *own_plan;
  void *test; /* for the hooks */

  struct brg_heap *heap;
  struct vm_thread main;
  brg_ref global;
};

void vm_scan(brg_ref object, struct brg_visitor *visitor);

/* Makes the heap, and attaches the caller as `main`. */
__attribute__((format(printf, 3, 4))) void vm_start(struct vm *vm, struct plan plan,
                                                    const char *options, ...);
void vm_stop(struct vm *vm);
void vm_attach(struct vm *vm, struct vm_thread *thread);

static inline struct vm *vm_of(const struct brg_mutator *mutator) {
  return brg_heap_vm(brg_mutator_heap(mutator));
}

/* An object with `count` empty slots. */
brg_ref vm_new(struct vm_thread *thread, size_t count, uint64_t number);

/* An object with `count` empty ephemerons in place of slots. */
brg_ref vm_new_weak(struct vm_thread *thread, size_t count);

static inline struct brg_ephemeron *vm_ephemeron(brg_ref table, size_t index) {
  return (struct brg_ephemeron *)(void *)table->slots + index;
}

/* Makes garbage until one more collection, of whatever kind the plan chooses, has ended. */
void vm_provoke_collection(struct vm_thread *thread);

/* Adds up to `count` nodes of `bytes` each to the list in a root, and returns how many fitted. */
size_t vm_grow(struct vm_thread *thread, brg_ref *list, size_t count, size_t bytes);

/* 0 if the nodes' numbers are not as vm_grow left them. */
size_t vm_length(brg_ref list);

/* Allocates and fills `total` bytes of garbage, in objects of `bytes`. Returns whether it could. */
bool vm_churn(struct vm_thread *thread, size_t total, size_t bytes);

/* Puts a complete binary tree of 2^depth - 1 nodes in a root; and counts such a tree's nodes. */
void vm_plant(struct vm_thread *thread, brg_ref *root, unsigned depth);
size_t vm_tree_size(brg_ref tree);

/* ---- Threads and processes ---- */

pthread_t start_thread(void *(*body)(void *), void *argument);

/* Waits in a blocking region, and returns the thread's result. */
void *vm_join(struct vm *vm, pthread_t thread);

void await_at_least(const atomic_uint *counter, unsigned value);

/* Workers that share even the least work, as if each had a CPU. */
extern const struct brg_policy eager_policy;
struct brg_pool *pool_with(const struct brg_policy *policy, unsigned workers);

struct child {
  int status; /* as from waitpid */
  char errors[8192];
};

/* Runs `body` in a new process, which exits with 0 if it returns true. */
struct child run_child(bool (*body)(struct plan plan), struct plan plan);
