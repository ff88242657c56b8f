#include "bindings/libgc/stop.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>

#include "bindings/libgc/settings.h"
#include "bindings/libgc/threads.h"

/* The kernel has put the registers on the stack, above this frame. */
static void park(int signal) {
  (void)signal;
  /* Relaxed: the thread reads its own. */
  if (busy_depth() > 0 || atomic_load_explicit(&self.allocating, memory_order_relaxed) ||
      self.allocator != self.mutator)
    return;
  int saved_errno = errno;
  self.stack.top = stack_pointer();
  brg_park(self.mutator);
  errno = saved_errno;
}

/* With threads_lock. */
static bool others_are_busy(bool only_awaited) {
  atomic_thread_fence(memory_order_seq_cst); /* see enter */
  for (const struct thread *thread = threads; thread; thread = thread->next)
    if (thread != &self && thread->busy && (!only_awaited || brg_is_awaited(thread->mutator)))
      return true;
  return false;
}

/* Returns with threads_lock. */
static void await_busy_threads(bool only_awaited) {
  for (pthread_mutex_lock(&threads_lock); others_are_busy(only_awaited);
       pthread_mutex_lock(&threads_lock)) {
    pthread_mutex_unlock(&threads_lock);
    if (!only_awaited) stop_if_asked();
    sched_yield();
  }
}

void stop_busy_threads(void) {
  await_busy_threads(true);
  pthread_mutex_unlock(&threads_lock);
}

void stop_other_threads(void) {
  pthread_mutex_lock(&threads_lock);
  for (const struct thread *thread = threads; thread; thread = thread->next)
    if (brg_is_awaited(thread->mutator) && pthread_kill(thread->handle, settings.suspend_signal))
      fatal("cannot send signal %d to stop a thread", settings.suspend_signal);
  pthread_mutex_unlock(&threads_lock);
}

static void before_fork(void) {
  for (enter(); atomic_exchange(&fork_under_way, true); enter()) leave();
  await_busy_threads(false);
}

static void after_fork(void) {
  pthread_mutex_unlock(&threads_lock);
  fork_under_way = false;
  leave();
}

static void after_fork_in_child(void) {
  threads = &self;
  self.next = NULL;
  after_fork();
}

/* These hooks are younger than the library's, so they run outside those. */
void stop_start(void) {
  struct sigaction action = {.sa_handler = park, .sa_flags = SA_RESTART};
  sigfillset(&action.sa_mask); /* a client's handlers may use the heap */
  if (sigaction(settings.suspend_signal, &action, NULL) != 0)
    fatal("cannot handle signal %d, which stops threads", settings.suspend_signal);
  if (pthread_atfork(before_fork, after_fork, after_fork_in_child) != 0)
    fatal("no memory to register the fork hooks");
}
