#include "bindings/libgc/threads.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "bindings/libgc/allocate.h"
#include "bindings/libgc/collection.h"
#include "bindings/libgc/settings.h"

static struct brg_mutator without_cells;

_Thread_local struct thread self = {.allocator = &without_cells};
struct thread *threads;
pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
atomic_bool fork_under_way;

static pthread_mutex_t tables_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_key_t exit_key;

/* The client's own destructors may still use the heap, so this one waits for a later round. The key
 * is older than the library's, so in that round it comes first. */
static void detach_at_exit(void *round) {
  if ((uintptr_t)round == 1 && pthread_setspecific(exit_key, (void *)2) == 0) return;
  GC_unregister_my_thread();
}

void threads_start(void) {
  if (pthread_key_create(&exit_key, detach_at_exit) != 0) fatal("no key is left for threads");
}

static void accept_suspension(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, settings.suspend_signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

static void attach(void) {
  bool is_first = start_heap();
  self.adopted = !is_first;
  self.handle = pthread_self();
  self.freed = calloc(1, sizeof *self.freed);
  if (!self.freed || !stack_find(&self.stack, is_first) ||
      pthread_setspecific(exit_key, (void *)1) != 0)
    fatal("no memory to register a thread");
  accept_suspension();
  struct brg_error error;
  SAVE_STACK();
  self.allocator = self.mutator = brg_attach(heap, &self, &error);
  if (!self.mutator) fatal("%s", error.message);
  pthread_mutex_lock(&threads_lock);
  self.next = threads;
  threads = &self;
  pthread_mutex_unlock(&threads_lock);
  if (is_first) collection_apply_bounds();
}

__attribute__((noinline)) void stop_if_asked(void) {
  SAVE_STACK();
  brg_poll(self.mutator);
  __asm__ volatile(""); /* a tail call would take the registers out of this frame */
}

void enter_slowly(void) {
  int saved_errno = errno;
  if (!self.mutator) attach();
  while (fork_under_way) {
    self.busy = 0;
    while (fork_under_way) {
      if (!self.blocked_top && is_asked_to_stop(self.mutator)) break;
      sched_yield();
    }
    self.busy = 1;
    /* The fork cannot begin until the thread that asks has left. */
    if (!self.blocked_top) stop_if_asked();
  }
  if (self.blocked_top) brg_blocking_end(self.mutator);
  stop_if_asked();
  errno = saved_errno;
}

void leave_slowly(void) {
  int saved_errno = errno;
  if (self.blocked_top) {
    self.stack.top = self.blocked_top;
    brg_blocking_begin(self.mutator);
    self.busy = 0;
  } else {
    do {
      self.busy = 1;
      enter_slowly();
      self.busy = 0;
    } while (is_asked_to_stop(self.mutator));
  }
  errno = saved_errno;
}

void lock_tables(void) {
  enter();
  pthread_mutex_lock(&tables_lock);
}

void unlock_tables(void) {
  pthread_mutex_unlock(&tables_lock);
  leave();
}

ALIAS(GC_alloc_lock, lock_tables);
ALIAS(GC_alloc_unlock, unlock_tables);

/* It leaves without stopping. Guile 3.0.8 moves a thread's VM stack in here and stores the new
 * stack pointer just afterwards, and a collection in between crashes. A pause that has been waiting
 * for this thread sends its signal only now, which gives it time. */
EXPORT void *GC_call_with_alloc_lock(gc_body *body, void *data) {
  lock_tables();
  void *result = body(data);
  pthread_mutex_unlock(&tables_lock);
  if (self.blocked_top)
    leave();
  else /* pairs with others_are_busy */
    atomic_store_explicit(&self.busy, busy_depth() - 1, memory_order_release);
  return result;
}

int GC_register_my_thread(const struct gc_stack_base *base) {
  enter();
  bool is_new = self.adopted;
  self.adopted = false;
  if (is_new && base && !stack_holds(&self.stack, base->address))
    *self.stack.bottom = base->address;
  leave();
  return is_new ? GC_DONE : GC_DUPLICATE;
}

int GC_unregister_my_thread(void) {
  if (!self.mutator) return GC_DONE;
  enter();
  pthread_mutex_lock(&threads_lock);
  struct thread **link = &threads;
  while (*link != &self) link = &(*link)->next;
  *link = self.next;
  pthread_mutex_unlock(&threads_lock);
  brg_detach(self.mutator);
  free(self.freed);
  self.allocator = &without_cells;
  self.mutator = NULL;
  self.blocked_top = NULL;
  self.busy = 0;
  return GC_DONE;
}

EXPORT int GC_thread_is_registered(void) { return self.mutator && !self.adopted; }

/* Returns what `blocked_top` was. */
static char *set_blocked_top(char *top) {
  enter();
  char *before = self.blocked_top;
  self.blocked_top = top;
  self.allocator = top ? &without_cells : self.mutator;
  leave();
  return before;
}

EXPORT void *GC_do_blocking(gc_body *body, void *data) {
  if (!self.mutator) return body(data);
  __builtin_unwind_init();
  void *volatile root = data; /* in this frame, since registers are no roots from now on */
  char *before = set_blocked_top(stack_pointer());
  void *result = body(root);
  if (self.mutator) set_blocked_top(before);
  return result;
}

EXPORT void *GC_call_with_gc_active(gc_body *body, void *data) {
  char *before = set_blocked_top(NULL);
  stack_extend(&self.stack, __builtin_frame_address(0));
  void *result = body(data);
  if (before && self.mutator) set_blocked_top(before);
  __asm__ volatile(""); /* a tail call would put `body` above the frame */
  return result;
}
