#include "tests/libgc/client.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static GC_hidden_pointer links[8 * COUNT];
static size_t link_count;

void *watch(void *object) {
  links[link_count] = GC_HIDE_POINTER(object);
  GC_general_register_disappearing_link((void **)&links[link_count++], object);
  return object;
}

void *watched(size_t bytes) { return watch(GC_malloc(bytes)); }

size_t count_dead(void) {
  GC_gcollect();
  size_t dead = 0;
  while (link_count > 0) {
    dead += links[--link_count] == 0;
    GC_unregister_disappearing_link((void **)&links[link_count]);
  }
  return dead;
}

void churn(size_t bytes) {
  for (size_t done = 0, size = 8; done < bytes; done += size, size = size % 300 + 8)
    memset(size % 16 ? GC_malloc(size) : GC_malloc_atomic(size), 0xa5, size);
}

int client_main(int argc, char **argv, const struct brg_test *tests) {
  if (!getenv("EXPECT_BRIGADE") != !dlsym(RTLD_DEFAULT, "brg_gc_ramp_down")) {
    fputs("the wrong libgc has been loaded\n", stderr);
    return 1;
  }
  GC_INIT();
  GC_allow_register_threads();
  GC_set_warn_proc(GC_ignore_warn_proc);
  return brg_test_main(argc, argv, tests);
}
