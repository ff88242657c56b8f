#include "bindings/libgc/pthreads.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <signal.h>

#include "bindings/libgc/settings.h"
#include "bindings/libgc/table.h"
#include "bindings/libgc/threads.h"

struct result {
  uintptr_t thread;
  void *value;
};

static struct table results = {.entry_bytes = sizeof(struct result)};

void pthreads_visit_results(struct brg_visitor *visitor) {
  const struct result *all = results.entries;
  for (size_t i = 0; i < results.capacity; i++)
    if (table_holds(&all[i])) brg_visit_ambiguous(visitor, &all[i].value, &all[i].value + 1);
}

static bool is_joinable(void) {
  pthread_attr_t attributes;
  int state = PTHREAD_CREATE_JOINABLE;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return true;
  pthread_attr_getdetachstate(&attributes, &state);
  pthread_attr_destroy(&attributes);
  return state == PTHREAD_CREATE_JOINABLE;
}

static void *keep_result(void *value) {
  if (!is_in_heap(value) || !is_joinable()) return value;
  lock_tables();
  struct result *result = table_put(&results, (uintptr_t)pthread_self());
  if (!result) fatal("no memory to keep a thread's result");
  result->value = value;
  unlock_tables();
  return value;
}

/* Once it is joined, a thread's handle may be another's, so the value is compared too. */
static void drop_result(pthread_t thread, void *const *value) {
  lock_tables();
  struct result *result = table_find(&results, (uintptr_t)thread);
  if (result && (!value || result->value == *value)) table_remove(&results, result);
  unlock_tables();
}

struct launch {
  gc_body *body;
  void *data;
  sem_t attached;
};

static void *run_thread(void *argument) {
  struct launch *launch = argument;
  GC_register_my_thread(NULL);
  gc_body *body = launch->body;
  void *data = launch->data;
  sem_post(&launch->attached);
  return keep_result(body(data));
}

/* It waits for the new thread, as until then only this frame keeps `data` alive. */
EXPORT int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, gc_body *body,
                             void *data) {
  GC_init();
  struct launch launch = {body, data};
  sem_init(&launch.attached, 0, 0);
  int cancel_state, error = pthread_create(thread, attributes, run_thread, &launch);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  while (!error && sem_wait(&launch.attached) != 0) {
  }
  pthread_setcancelstate(cancel_state, &cancel_state);
  sem_destroy(&launch.attached);
  return error;
}

EXPORT void GC_pthread_exit(void *value) { pthread_exit(keep_result(value)); }

EXPORT int GC_pthread_join(pthread_t thread, void **result) {
  void *value = NULL;
  int error = pthread_join(thread, &value);
  if (error) return error;
  if (is_in_heap(value)) drop_result(thread, &value);
  if (result) *result = value;
  return 0;
}

EXPORT int GC_pthread_detach(pthread_t thread) {
  drop_result(thread, NULL);
  return pthread_detach(thread);
}

EXPORT int GC_pthread_cancel(pthread_t thread) { return pthread_cancel(thread); }

EXPORT int GC_pthread_sigmask(int how, const sigset_t *signals, sigset_t *before) {
  if (!signals || how == SIG_UNBLOCK) return pthread_sigmask(how, signals, before);
  sigset_t allowed = *signals;
  sigdelset(&allowed, settings.suspend_signal);
  return pthread_sigmask(how, &allowed, before);
}

/* Segments are listed before any thread is signalled, so loading needs no care. */
EXPORT void *GC_dlopen(const char *path, int flags) { return dlopen(path, flags); }
