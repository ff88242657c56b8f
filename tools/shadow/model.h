/* What the parts of a shadow run share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "tools/shadow/shadow.h"

/* Where an object keeps its slots, and how its scan reports them. */
enum form {
  FORM_LEAF,
  FORM_RECORD,     /* plain slots, one by one however many there are */
  FORM_ARRAY,      /* plain slots, through brg_visit_array */
  FORM_TAGGED,     /* tagged values, through brg_visit_elements */
  FORM_OUTSIDE,    /* an array of plain slots in malloc's memory */
  FORM_COMPRESSED, /* 32 bits to a slot */
  FORM_WEAK,       /* ephemerons: an even slot is a key, and the next its value */
  FORMS,
};

struct shape {
  enum form form;
  uint32_t slots;
  uint32_t padding;   /* bytes after the slots, which hold a pattern */
  uint32_t alignment; /* 0 for the usual */
};

struct brg_object {
  uint64_t id;
  uint32_t form, slots;
  brg_ref body[]; /* the slots, or their address if they are outside; then the padding */
};

/* An object's shadow. `edges` and the object's slots change together, under the node's lock; the
 * rest is atomic, fixed at birth, or the audit's. */
struct node {
  uint64_t id;
  struct shape shape;
  brg_slot *outside;
  struct node *next;       /* on its maker's list */
  brg_ref address;         /* at birth, or at the last audit that reached it */
  bool constant;           /* it lies outside the heap */
  _Atomic uint64_t hash;   /* 0 until it has been asked for */
  atomic_bool finalizable; /* it has a finalizer that has yet to run */

  /* The last audit that: */
  uint64_t seen;       /* found the object */
  uint64_t compared;   /* compared its slots, or came before its birth */
  uint64_t kept;       /* found that the program might meet it again, if only in a finalizer */
  uint64_t strong;     /* found it strongly reachable */
  uint64_t doubted;    /* kept it, but not as strongly reachable */
  uint64_t kept_after; /* how many full collections had ended by `kept` */
  struct node *edges[];
};

/* An object and its shadow, or two NULLs. Only one that is a root survives a safepoint. */
struct handle {
  brg_ref object;
  struct node *node;
};

/* The ways to hold an object other than by the binding's plain roots. */
enum hold {
  HOLD_NOTHING,
  HOLD_WEAKLY, /* in a table that a bucket of the binding's sweeps */
  HOLD_BY_HANDLE,
  HOLD_BY_RANGE,
  HOLD_BY_PIN, /* from here on, the object must not move */
  HOLD_BY_PINNING_ROOT,
  HOLD_BY_AMBIGUOUS_WORD,
  HOLD_FOR_EVER,
  HOLD_ON_STACK,
};

struct anchor {
  enum hold hold;
  struct handle handle;
  uint64_t since; /* the last audit before it was set */
  uintptr_t word;
  union {
    brg_slot *slot;
    struct brg_pin *pin;
    struct brg_root_range *range;
  };
};

enum { ROOTS = 32, LOCKS = 64 };

/* Anchors below the first of these come and go at random. */
enum { IMMORTAL_ANCHOR = 24, STACK_ANCHOR, COROUTINE_ANCHOR, ANCHORS };

/* One mutator thread's own, except in a pause. */
struct actor {
  struct run *run;
  struct brg_mutator *mutator;
  pthread_t thread;
  uint64_t random;
  uint64_t next_id;
  struct handle roots[ROOTS];
  struct handle held;             /* a root for the length of one operation */
  struct anchor anchors[ANCHORS]; /* they outlast its attachment */
  struct node *nodes;
  uint32_t favourite_padding; /* changes now and then, so that size classes grow and starve */
  bool must_shed;             /* too much is live */
  uint64_t objects_checked, failed_allocations, weak_cleared, finalized;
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

  struct handle constant; /* if references may lead outside the heap */
  bool ending;            /* finalizers no longer keep their objects */

  /* Set by each audit. */
  uint64_t audits, full_collections, kept_objects, strong_objects;
};

/* ---- shadow.c ---- */

/* Keeps the first failure's message, and ends the run. Returns false. */
__attribute__((format(printf, 2, 3))) bool shadow_fail(struct run *run, const char *format, ...);

static inline bool shadow_has_failed(const struct run *run) {
  return atomic_load_explicit(&run->failed, memory_order_relaxed);
}

bool shadow_attach(struct actor *actor);
void shadow_detach(struct actor *actor); /* drops its roots */

static inline uint32_t below(struct actor *actor, uint32_t bound) {
  actor->random = actor->random * UINT64_C(6364136223846793005) + 1;
  return (uint32_t)((actor->random >> 32) * bound >> 32);
}

static inline bool one_in(struct actor *actor, uint32_t odds) { return below(actor, odds) == 0; }

static inline uint32_t slots_of(struct handle handle) {
  return handle.node ? handle.node->shape.slots : 0;
}

/* ---- objects.c ---- */

size_t shadow_bytes(struct shape shape);

/* An object with empty slots, or NULLs if the heap is full. Safepoint. */
struct handle shadow_new(struct actor *actor, struct shape shape);

/* Writes new memory as an object, and gives it a shadow. */
struct handle shadow_adopt(struct actor *actor, brg_ref object, struct shape shape);

/* Dirties memory with an object that has no shadow. Safepoint. */
void shadow_litter(struct actor *actor, struct shape shape);

/* Whether the object is the one that its node describes; the second also reads its padding. */
bool shadow_check_header(struct actor *actor, struct handle handle);
bool shadow_check(struct actor *actor, struct handle handle);

/* ---- slots.c ---- */

/* Fills in `scan` and `trace_loop`. */
void shadow_describe_objects(struct brg_binding *binding, bool indirect_loop);

size_t shadow_slot_bytes(struct shape shape);

/* What a slot holds; NULLs, and a failure, unless it is what the shadow's edge leads to. */
struct handle shadow_load(struct actor *actor, struct handle holder, size_t index);

/* A holder that is `fresh` has not seen a safepoint, and gets no barrier. */
void shadow_store(struct actor *actor, struct handle holder, size_t index, struct handle value,
                  bool fresh);

/* Copies a random run of slots, if both objects have plain ones. They may be the same. */
void shadow_copy(struct actor *actor, struct handle to, struct handle from);

/* ---- operations.c ---- */

/* Does one random operation. */
void shadow_step(struct actor *actor);

/* Where a short walk from a root ends. */
struct handle shadow_pick(struct actor *actor);

/* Links the object in somewhere. */
void shadow_keep(struct actor *actor, struct handle handle);

/* Makes a list among garbage. Safepoint. */
void shadow_make_list(struct actor *actor);

/* ---- lifetimes.c ---- */

/* Notes that a weak reference to the node, which was intact at the audit `since`, is cleared. */
void shadow_note_cleared(struct actor *actor, const struct node *node, uint64_t since);

void shadow_make_ephemeron_chain(struct actor *actor);
void shadow_add_finalizer(struct actor *actor);
void shadow_add_ordered_finalizer(struct actor *actor);
void shadow_run_finalizers(struct actor *actor);
void shadow_compare_hash(struct actor *actor);

/* ---- anchors.c ---- */

bool shadow_declare_weak_table(struct run *run);
void shadow_visit_pinning_roots(void *vm, struct brg_visitor *visitor);

/* What the anchor holds now. */
struct handle shadow_anchored(struct actor *actor, struct anchor *anchor);

void shadow_change_anchor(struct actor *actor);
void shadow_use_anchor(struct actor *actor);
void shadow_hold_on_stack(struct actor *actor);
void shadow_shed_anchors(struct actor *actor);

/* ---- events.c ---- */

void shadow_walk(struct actor *actor);
void shadow_disable(struct actor *actor);
void shadow_ramp(struct actor *actor);
void shadow_fork(struct actor *actor);

/* ---- audit.c ---- */

/* With no other mutator running: compares all that is reachable, and frees the shadows of the
 * rest. */
void shadow_audit(struct actor *auditor);

void shadow_free_node(struct node *node);
