/* Adapter for Brigade. It sets the heap size and the workers; all else is the library's default, or
 * comes from BRIGADE_OPTIONS. */
#pragma once

#include <brigade/brigade.h>
#include <stdio.h>
#include <stdlib.h>

#include "object.h"

/* With 0, the library calls the scan through its pointer, as it does for other languages. */
#ifndef BRIGADE_INLINE_SCAN
#define BRIGADE_INLINE_SCAN 1
#endif

typedef struct mutator {
  struct brg_mutator *brigade;
  root_stack roots;
} mutator;

static struct brg_heap *brigade_heap;

static inline void brigade_scan(brg_ref ref, struct brg_visitor *visitor) {
  object *o = (object *)ref;
  brg_visit_array(visitor, (brg_slot *)o->refs, header_refs(o->header));
}

#define BRG_SCAN brigade_scan
#define BRG_TRACE_LOOP brigade_trace_loop
#include <brigade/trace_loop.h>

static void brigade_thread_roots(void *thread, struct brg_visitor *visitor) {
  root_stack *roots = thread;
  brg_visit_array(visitor, (brg_slot *)roots->slots, roots->count);
}

__attribute__((noreturn, cold)) static void brigade_exit(const char *message, int status) {
  (void)fprintf(stderr, "%s\n", message);
  exit(status);
}

static struct brg_binding brigade_binding = {
    .allows = BRG_MOVING | BRG_BARRIER,
    .scan = brigade_scan,
    .trace_loop = BRIGADE_INLINE_SCAN ? brigade_trace_loop : NULL,
    .thread_roots = brigade_thread_roots,
};

static void collector_start(size_t heap_bytes, unsigned workers) {
  char options[128];
  if (heap_bytes)
    (void)snprintf(options, sizeof options, "workers=%u,heap-min=%zu,heap-max=%zu", workers,
                   heap_bytes, heap_bytes);
  else
    (void)snprintf(options, sizeof options, "workers=%u", workers);
  struct brg_error error;
  brigade_heap = brg_heap_create(
      &(struct brg_heap_spec){.binding = &brigade_binding, .options = options}, &error);
  if (!brigade_heap) brigade_exit(error.message, 2);
}

static void collector_run_mutator(void (*body)(mutator *, void *), void *arg) {
  mutator m = {0};
  struct brg_error error;
  m.brigade = brg_attach(brigade_heap, &m.roots, &error);
  if (!m.brigade) brigade_exit(error.message, 2);
  body(&m, arg);
  brg_detach(m.brigade);
}

BRG_INLINE object *collector_alloc(mutator *m, size_t refs, size_t raw) {
  object *o = (object *)brg_alloc_kind(m->brigade, refs ? BRG_SCANNED : BRG_LEAF,
                                       object_bytes_for(refs, raw));
  if (!o) brigade_exit("out of memory", 3);
  o->header = object_header_for(refs, raw);
  return o;
}

BRG_INLINE void collector_store(mutator *m, object *o, size_t index, object *value) {
  brg_store(m->brigade, (brg_ref)o, (brg_slot *)&o->refs[index], (brg_ref)value);
}

static inline void collector_collect(mutator *m) { brg_collect(m->brigade); }

static inline void collector_ramp_up(mutator *m, void (*body)(mutator *, void *), void *arg) {
  struct brg_ramp ramp = brg_ramp_up_begin(m->brigade);
  body(m, arg);
  brg_ramp_up_end(m->brigade, ramp);
}

static collector_totals collector_report(void) {
  struct brg_stats stats = brg_heap_stats(brigade_heap);
  return (collector_totals){stats.collections, stats.paused_ns};
}
