/* What the parts of a shadow run share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "tools/shadow/shadow.h"

/* Where an object keeps its slots, and how its scan reports them. */
enum form {
  FORM_LEAF,
  FORM_RECORD,  /* plain slots, one by one however many there are */
  FORM_ARRAY,   /* plain slots, through brg_visit_array */
  FORM_TAGGED,  /* tagged values, through brg_visit_elements */
  FORM_OUTSIDE, /* an array of plain slots in malloc's memory */
  FORMS,
};

struct shape {
  enum form form;
  uint32_t slots;
  uint32_t padding; /* bytes after the slots, which hold a pattern */
};

/* An object's shadow. `edges` and the object's slots change together, under the node's lock; the
 * rest is fixed at birth or is the audit's. */
struct node {
  uint64_t id;
  struct shape shape;
  brg_slot *outside;
  struct node *next;      /* on its maker's list */
  brg_ref address;        /* at birth, or at the last audit that reached it */
  uint64_t audit;         /* the last that reached it */
  uint64_t reached_after; /* how many full collections had then ended */
  struct node *edges[];
};

/* An object and its shadow, or two NULLs. Only one that is a root survives a safepoint. */
struct handle {
  brg_ref object;
  struct node *node;
};

enum { ROOTS = 32, LOCKS = 64 };

/* One mutator thread's own, except in a pause. */
struct actor {
  struct run *run;
  struct brg_mutator *mutator;
  pthread_t thread;
  uint64_t random;
  uint64_t next_id;
  struct handle roots[ROOTS];
  struct handle held; /* a root for the length of one operation */
  struct node *nodes;
  uint32_t favourite_padding; /* changes now and then, so that size classes grow and starve */
  bool must_shed;             /* too much is live */
  uint64_t objects_checked, failed_allocations;
};

struct run {
  const struct shadow_spec *spec;
  struct shadow_result *result;
  struct brg_heap *heap;
  atomic_bool failed; /* relaxed: the threads are joined before the message is read */
  struct actor actors[SHADOW_MAX_MUTATORS];

  /* No thread reaches a safepoint with one of these locks. */
  pthread_mutex_t node_locks[LOCKS], shared_lock;
  struct handle shared[ROOTS]; /* the global roots */

  /* Set by each audit. */
  uint64_t audits, full_collections, reachable_objects;
};

/* ---- shadow.c ---- */

/* Keeps the first failure's message, and ends the run. Returns false. */
__attribute__((format(printf, 2, 3))) bool shadow_fail(struct run *run, const char *format, ...);

static inline bool shadow_has_failed(const struct run *run) {
  return atomic_load_explicit(&run->failed, memory_order_relaxed);
}

bool shadow_attach(struct actor *actor);
void shadow_detach(struct actor *actor); /* drops its roots */

/* ---- objects.c ---- */

/* Fills in `scan` and `trace_loop`. */
void shadow_describe_objects(struct brg_binding *binding, bool indirect_loop);

size_t shadow_bytes(struct shape shape);

/* An object with empty slots, or NULLs if the heap is full. Safepoint. */
struct handle shadow_new(struct actor *actor, struct shape shape);

/* Dirties memory with an object that has no shadow. Safepoint. */
void shadow_litter(struct actor *actor, struct shape shape);

/* Whether the object is the one that its node describes, padding and all. */
bool shadow_check(struct actor *actor, struct handle handle);

/* What a slot holds; NULLs, and a failure, unless it is what the shadow's edge leads to. */
struct handle shadow_load(struct actor *actor, struct handle holder, size_t index);

/* A holder that is `fresh` has not seen a safepoint, and gets no barrier. */
void shadow_store(struct actor *actor, struct handle holder, size_t index, struct handle value,
                  bool fresh);

/* ---- operations.c ---- */

/* Does one random operation. */
void shadow_step(struct actor *actor);

/* ---- audit.c ---- */

/* With no other mutator running: compares all that is reachable, and frees the shadows of the
 * rest. */
void shadow_audit(struct actor *auditor);

void shadow_free_node(struct node *node);
