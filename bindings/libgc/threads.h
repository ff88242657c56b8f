/* A client's threads, and their way into the library.
 *
 * A thread is `busy` between enter and leave. No pause begins, and no fork, until each busy thread
 * has left or stopped by itself; and only then is anybody stopped by signal. So a busy thread may
 * take locks and call malloc, and what it does between two safepoints is atomic to a collection. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "bindings/libgc/stack.h"
#include "bindings/libgc/start.h"

struct free_lists;

struct thread {
  /* Where the fast path allocates: `mutator`, or one without cells while detached or blocked. */
  struct brg_mutator *allocator;
  _Atomic bool allocating; /* in the fast path, which polls afterwards; for the signal handler */
  _Atomic unsigned busy;   /* nests; only its own thread writes it */
  bool adopted;            /* it was attached because it made a call, not because it asked to be */
  bool collecting;
  struct brg_mutator *mutator;
  char *blocked_top; /* inside GC_do_blocking: the top of the frames that are still roots */
  struct stack stack;
  struct free_lists *freed;
  struct brg_visitor *visitor; /* while it runs a client's mark procedure */
  char *finalizing;            /* the frame that is running finalizers unasked */
  pthread_t handle;
  struct thread *next; /* under threads_lock */
};

extern _Thread_local struct thread self __attribute__((tls_model("initial-exec")));

/* The attached threads. A holder of the lock is busy, and reaches no safepoint. */
extern struct thread *threads;
extern pthread_mutex_t threads_lock;

/* Set while a thread forks; the others then wait in enter. */
extern atomic_bool fork_under_way;

void threads_start(void);
void enter_slowly(void);
void leave_slowly(void);

static inline bool is_asked_to_stop(const struct brg_mutator *mutator) {
  /* Sequentially consistent: see enter. */
  return __atomic_load_n(&mutator->state, __ATOMIC_SEQ_CST) & BRG_STOP_REQUESTED;
}

/* Relaxed: the thread reads its own. */
static inline unsigned busy_depth(void) {
  return atomic_load_explicit(&self.busy, memory_order_relaxed);
}

/* Starts the heap and attaches the thread, if need be. The outermost call is a safepoint. */
static inline void enter(void) {
  /* Sequentially consistent, as are a request to stop or fork and the look at `busy` that follows
   * it: either that sees this thread busy, or this thread sees the request. */
  if (atomic_fetch_add(&self.busy, 1) > 0) return;
  if (BRG_UNLIKELY(self.allocator != self.mutator || is_asked_to_stop(self.mutator) ||
                   fork_under_way))
    enter_slowly();
}

static inline void leave(void) {
  unsigned depth = busy_depth() - 1;
  if (BRG_UNLIKELY(depth == 0 && self.blocked_top)) {
    leave_slowly();
    return;
  }
  atomic_store_explicit(&self.busy, depth, memory_order_release); /* pairs with others_are_busy */
  atomic_signal_fence(memory_order_seq_cst);
  /* A signal that came meanwhile has been ignored. */
  if (BRG_UNLIKELY(depth == 0 && is_asked_to_stop(self.mutator))) leave_slowly();
}

/* As enter and leave, with the lock that covers the binding's tables. A pause needs no lock. */
void lock_tables(void);
void unlock_tables(void);

/* A busy thread stops, if it is asked to. */
void stop_if_asked(void);

/* Before a safepoint, in the function that makes the call: notes where the thread's roots end. */
#define SAVE_STACK() (__builtin_unwind_init(), self.stack.top = stack_pointer())
