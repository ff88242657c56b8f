#include "bindings/libgc/start.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/libgc/collection.h"
#include "bindings/libgc/roots.h"
#include "bindings/libgc/scan.h"
#include "bindings/libgc/settings.h"
#include "bindings/libgc/stop.h"
#include "bindings/libgc/threads.h"
#include "bindings/libgc/uncollectable.h"

struct brg_heap *heap;
struct brg_atlas atlas;
size_t padding;

/* Over the free-space divisor, this is the room for garbage that gives libgc's peak memory. */
enum { OVERHEAD_PERCENT = 270 };

static const struct {
  const char *variable, *option;
} environment[] = {
    {"GC_INITIAL_HEAP_SIZE", "heap-min"},
    {"GC_MAXIMUM_HEAP_SIZE", "heap-max"},
    {"GC_NPROCS", "workers"},
    {"GC_MARKERS", "workers"},
};

enum { VARIABLES = sizeof environment / sizeof *environment };

/* The value of a variable, unless it is unset or empty. */
static const char *value_of(const char *variable) {
  const char *value = secure_getenv(variable);
  return value && *value ? value : NULL;
}

static uintptr_t free_space_divisor(void) {
  const char *text = value_of("GC_FREE_SPACE_DIVISOR");
  uintptr_t divisor = text ? strtoul(text, NULL, 10) : GC_free_space_divisor;
  if (!divisor) fatal("GC_FREE_SPACE_DIVISOR must be a number from 1");
  return divisor < OVERHEAD_PERCENT ? divisor : OVERHEAD_PERCENT;
}

static void write_defaults(FILE *out) {
  fprintf(out, "shrink-step=1,leaf-weight=15,space-overhead=%zu",
          OVERHEAD_PERCENT / free_space_divisor());
  if (settings.markers) fprintf(out, ",workers=%u", settings.markers);
  if (value_of("GC_PRINT_STATS")) fputs(",log=on", out);
  for (size_t i = 0; i < VARIABLES; i++) {
    const char *value = value_of(environment[i].variable);
    if (value) fprintf(out, ",%s=%s", environment[i].option, value);
  }
}

/* A mistake in the environment is the user's, so it gets no core dump. */
static _Noreturn void refuse_options(const char *message) {
  fprintf(stderr, "brigade's libgc: %s", message);
  for (size_t i = 0; i < VARIABLES; i++)
    if (value_of(environment[i].variable) && strstr(message, environment[i].option))
      fprintf(stderr, " (%s sets %s)", environment[i].variable, environment[i].option);
  fputc('\n', stderr);
  _Exit(EXIT_FAILURE);
}

static void create_heap(void) {
  static const struct brg_binding binding = {
      .allows = BRG_AMBIGUOUS_SLOTS | BRG_EXTERNAL_REFS,
      .scan = scan_object,
      .trace_loop = scan_objects,
      .global_roots = roots_visit,
      .thread_roots = stack_visit,
      .interrupt = collection_begin,
      .before_trace = collection_stopped,
      .after_resume = collection_end,
  };
  char *defaults = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&defaults, &length);
  if (!out) fatal("no memory to start");
  write_defaults(out);
  if (fclose(out) != 0) fatal("no memory to start");
  struct brg_error error;
  heap = brg_heap_create(&(struct brg_heap_spec){&binding, .defaults = defaults}, &error);
  free(defaults);
  if (!heap) refuse_options(error.message);
}

/* These enclose the library's own exit handlers, such as the profiler's, which take its locks. */
static void enter_at_exit(void) {
  if (self.mutator) enter();
}

static void leave_at_exit(void) {
  if (self.mutator) leave();
}

static _Thread_local bool has_started_it;

static void start(void) {
  if (value_of("GC_ALL_INTERIOR_POINTERS")) GC_all_interior_pointers = 1;
  if (value_of("GC_DONT_GC")) GC_dont_gc++;
  padding = GC_all_interior_pointers != 0;
  if (padding) heap_reach = BRG_ANY_BYTE;
  threads_start();
  if (atexit(leave_at_exit) != 0) fatal("no memory to start");
  create_heap();
  if (atexit(enter_at_exit) != 0) fatal("no memory to start");
  atlas = brg_heap_atlas(heap);
  /* A program's data may hold these two, so neither points at an object. */
  GC_least_plausible_heap_addr = (void *)(atlas.base - BRG_GRANULE);
  GC_greatest_plausible_heap_addr = (void *)(atlas.base + atlas.span);
  struct brg_option_value workers;
  if (brg_heap_option(heap, "workers", &workers, NULL) == BRG_OK)
    GC_parallel = (int)strtol(workers.text, NULL, 10) - 1;
  roots_start();
  uncollectable_start();
  collection_start();
  stop_start();
  has_started_it = true;
}

bool start_heap(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  has_started_it = false;
  pthread_once(&once, start);
  return has_started_it;
}

void GC_init(void) {
  enter();
  leave();
}

EXPORT int GC_is_init_called(void) { return heap != NULL; }

EXPORT void GC_set_all_interior_pointers(int on) {
  if (heap && on && !padding) fatal("GC_set_all_interior_pointers(1) must come before GC_init");
  GC_all_interior_pointers = on != 0;
}

EXPORT void GC_set_suspend_signal(int signal) {
  if (!heap) settings.suspend_signal = signal;
}
