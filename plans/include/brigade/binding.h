/* How a VM describes its objects and roots. */
#pragma once

#include <brigade/object.h>

struct brg_frames;
struct brg_heap;
struct brg_mutator;
struct brg_tracer;
struct brg_visitor;

/* What the VM allows. `plan=auto` takes the best plan that these permit. */
enum brg_allowance {
  BRG_MOVING = 1,        /* every reference is in a slot that gets visited, so objects may move */
  BRG_BARRIER = 2,       /* stores go through brg_store or brg_write_barrier */
  BRG_EXTERNAL_REFS = 4, /* slots may refer outside the heap; otherwise the verifier objects */
  /* Mutators' stacks and registers are roots, and pin what they may point into. `scan` must then
     accept an object that is all zeroes. */
  BRG_CONSERVATIVE_STACKS = 8,
  /* Any word may or may not be a reference, and is visited with brg_visit_words. This rules out
     moving, a barrier and BRG_LINES. */
  BRG_AMBIGUOUS_SLOTS = 16,
};

/* Callbacks that take a visitor run in a pause, on any worker, and several at once. They must not
 * allocate from the heap or wait for a stopped thread. Only `scan` is required. */
struct brg_binding {
  unsigned allows; /* of enum brg_allowance */

  /* Visits the object's slots. It may be called more than once for an object. It may read another
   * object only through a slot that it has already visited. With a concurrent plan it runs beside
   * the mutators too, so memory that it reads must last until the next collection has traced, even
   * if the object has let go of it or been finalized. */
  void (*scan)(brg_ref object, struct brg_visitor *visitor);
  /* `scan` compiled into the trace loop by <brigade/trace_loop.h>. Without it the library's own
   * loop calls `scan` through the pointer, which is slower. */
  void (*trace_loop)(struct brg_tracer *tracer);

  /* `vm` is from the heap's spec, and `thread` from brg_attach. */
  void (*global_roots)(void *vm, struct brg_visitor *visitor);
  void (*thread_roots)(void *thread, struct brg_visitor *visitor);
  void (*pinning_roots)(void *vm, struct brg_visitor *visitor); /* what it visits does not move */

  /* Hooks run on the thread that asks for a collection, under no lock of the library's. Each
   * request calls before_stop and after_resume once, even if another thread's pause serves it. A
   * hook must not allocate, and only before_stop may use a blocking region. */
  void (*before_stop)(struct brg_mutator *requester);
  void (*before_trace)(struct brg_mutator *requester); /* in the pause, before each collection */
  void (*after_resume)(struct brg_mutator *requester);

  /* For threads that never poll. It runs once for each pause, on the thread that makes it, when the
   * stop has been requested. It signals those for which brg_is_awaited holds, and their handlers
   * call brg_park; first it should let any that are inside the library stop by themselves.
   *
   * A parked thread may hold a lock that fork() takes, so a fork stops nobody: the binding must
   * keep the other threads out of the library meanwhile, and have no barrier. */
  void (*interrupt)(struct brg_mutator *requester);

  /* Called just before an allocation returns NULL. It may leave by longjmp. */
  void (*out_of_memory)(struct brg_mutator *mutator, size_t bytes);

  /* For the profiler: calls brg_add_frame for each of the VM's own frames. It runs on the thread
   * that is allocating, may read objects, and must not reach a safepoint. Without it, or if it adds
   * no frame, the native stack is taken. */
  void (*call_stack)(void *thread, struct brg_frames *frames);
};
