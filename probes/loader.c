#include "probes/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probes/provider.h"

const struct brg_provider *_Atomic brg_loaded_provider;

/* Held while loading and across a fork, so that a fork calls all of the provider's hooks or none.
 */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static bool has_tried; /* under `loading` */

/* Call with `loading` held, which orders the load. */
static const struct brg_provider *loaded(void) {
  return atomic_load_explicit(&brg_loaded_provider, memory_order_relaxed);
}

static const struct brg_provider *open_provider(const char *file, const char **problem) {
  void *object = dlopen(file, RTLD_NOW);
  const struct brg_provider *provider = object ? dlsym(object, "brg_provider") : NULL;
  if (provider && strcmp(provider->signature, BRG_PROVIDER_SIGNATURE) == 0) return provider;
  *problem = provider ? BRG_PROVIDER_FILE " belongs to another version of Brigade" : dlerror();
  return NULL;
}

static void try_loading(void) {
  const char *problem = NULL, *offered = secure_getenv(BRG_PROVIDER_VARIABLE);
  const struct brg_provider *provider = open_provider(BRG_PROVIDER_FILE, &problem);
  if (!provider && offered) provider = open_provider(offered, &problem);
  if (!provider)
    dprintf(STDERR_FILENO, "brigade: LTTng tracing is off: %s\n", problem);
  else if (!provider->daemon_is_running())
    dprintf(STDERR_FILENO, "brigade: LTTng tracing is off until lttng-sessiond is started\n");
  /* Pairs with the load in probe.c. */
  atomic_store_explicit(&brg_loaded_provider, provider, memory_order_release);
}

static bool load_once(void) {
  pthread_mutex_lock(&loading);
  if (!has_tried) try_loading();
  has_tried = true;
  bool is_loaded = loaded() != NULL;
  pthread_mutex_unlock(&loading);
  return is_loaded;
}

static void start(void) {
  pthread_atfork(brg_probes_before_fork, brg_probes_after_fork_in_parent,
                 brg_probes_after_fork_in_child);
  if (secure_getenv(BRG_RECORDING_VARIABLE)) load_once();
}

void brg_probes_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
}

bool brg_probes_load_provider(void) {
  brg_probes_start();
  return load_once();
}

struct brg_probe_source brg_probe_new_source(void) {
  static _Atomic uint32_t count;
  brg_probes_start();
  /* Relaxed: only uniqueness matters. */
  return (struct brg_probe_source){atomic_fetch_add_explicit(&count, 1, memory_order_relaxed) + 1};
}

void brg_probes_before_fork(void) {
  pthread_mutex_lock(&loading);
  if (loaded()) loaded()->before_fork();
}

void brg_probes_after_fork_in_parent(void) {
  if (loaded()) loaded()->after_fork_in_parent();
  pthread_mutex_unlock(&loading);
}

void brg_probes_after_fork_in_child(void) {
  brg_stamp_forget_thread();
  if (loaded()) loaded()->after_fork_in_child();
  pthread_mutex_unlock(&loading);
}
