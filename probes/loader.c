#include "probes/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probes/provider.h"

const struct brg_provider *_Atomic brg_loaded_provider;

static const struct brg_provider *loaded(void) {
  /* Pairs with the store in load. */
  return atomic_load_explicit(&brg_loaded_provider, memory_order_acquire);
}

static const struct brg_provider *open_provider(const char *file, const char **problem) {
  /* A wholly static program finds none, and could not run lttng-ust's threads on a second libc. */
  __typeof__(dlopen) *open_object = (__typeof__(dlopen) *)dlsym(RTLD_DEFAULT, "dlopen");
  *problem = "the program is linked with -static";
  if (!open_object) return NULL;
  void *object = open_object(file, RTLD_NOW);
  const struct brg_provider *provider = object ? dlsym(object, "brg_provider") : NULL;
  if (provider && strcmp(provider->signature, BRG_PROVIDER_SIGNATURE) == 0) return provider;
  *problem = provider ? BRG_PROVIDER_FILE " belongs to another version of Brigade" : dlerror();
  return NULL;
}

static void load(void) {
  const char *problem = NULL, *offered = secure_getenv(BRG_PROVIDER_VARIABLE);
  const struct brg_provider *provider = open_provider(BRG_PROVIDER_FILE, &problem);
  if (!provider && offered) provider = open_provider(offered, &problem);
  if (!provider)
    dprintf(STDERR_FILENO, "brigade: LTTng tracing is off: %s\n", problem);
  else if (!provider->daemon_is_running())
    dprintf(STDERR_FILENO, "brigade: LTTng tracing is off until lttng-sessiond is started\n");
  /* Pairs with the loads here and in probe.c. */
  atomic_store_explicit(&brg_loaded_provider, provider, memory_order_release);
}

static void load_once(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
}

/* The provider that this thread has prepared for a fork. A lock would not do in its place, because
 * lttng-ust itself forks while it loads. */
static _Thread_local const struct brg_provider *prepared;

static void before_fork(void) {
  prepared = loaded();
  if (prepared) prepared->before_fork();
}

static void after_fork_in_parent(void) {
  if (prepared) prepared->after_fork_in_parent();
}

static void after_fork_in_child(void) {
  brg_stamp_forget_thread();
  if (prepared) prepared->after_fork_in_child();
}

/* Fork hooks that are registered after these, such as one that waits for packets to end, prepare
 * before them. */
static void start(void) {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  if (secure_getenv(BRG_RECORDING_VARIABLE)) load_once();
}

void brg_probes_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
}

bool brg_probes_load_provider(void) {
  brg_probes_start();
  load_once();
  return loaded() != NULL;
}

void brg_probe_prepare_thread(void) {
  const struct brg_provider *provider = loaded();
  if (provider && provider->prepare_thread) provider->prepare_thread();
}

struct brg_probe_source brg_probe_new_source(void) {
  static _Atomic uint32_t count;
  brg_probes_start();
  /* Relaxed: only uniqueness matters. */
  return (struct brg_probe_source){atomic_fetch_add_explicit(&count, 1, memory_order_relaxed) + 1};
}
