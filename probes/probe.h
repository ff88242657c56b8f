/* Emits the events of events.h. A probe that nobody listens to costs two loads and one branch, and
 * its arguments are not evaluated. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "probes/events.h"

#define BRG_PROBE_HIDDEN __attribute__((visibility("hidden")))

/* What an event belongs to: a number that is unique in the process, or 0 for the process itself. */
struct brg_probe_source {
  uint32_t number;
};

struct brg_probe_source brg_probe_new_source(void);

/* Without this, a thread's first LTTng event calls malloc, whose lock a stopped thread may hold. */
void brg_probe_prepare_thread(void);

/* NULL until the LTTng provider is loaded; see loader.h. */
BRG_PROBE_HIDDEN extern const struct brg_provider *_Atomic brg_loaded_provider;

#define BRG_PROBE_NUMBER_PARAMETER(field) , uint64_t field
#define BRG_PROBE_TEXT_PARAMETER(field) , const char *field
#define BRG_PROBE_DECLARE(event, meaning, parameters)              \
  BRG_PROBE_HIDDEN extern volatile uint16_t brg_listeners_##event; \
  void brg_emit_##event(struct brg_probe_source source parameters);
BRG_EVENTS(BRG_PROBE_DECLARE, BRG_PROBE_NUMBER_PARAMETER, BRG_PROBE_TEXT_PARAMETER)

#ifdef BRG_WITHOUT_PROBES /* the baseline for measuring their cost */
#define BRG_PROBE_IS_HEARD(event) 0
#else
/* Relaxed: only a hint; brg_emit_* loads the provider again. */
#define BRG_PROBE_IS_HEARD(event) \
  (brg_listeners_##event |        \
   (uintptr_t)atomic_load_explicit(&brg_loaded_provider, memory_order_relaxed))
#endif

/* BRG_PROBE(event, source, fields...) */
#define BRG_PROBE(event, ...) \
  (__builtin_expect(BRG_PROBE_IS_HEARD(event) != 0, 0) ? brg_emit_##event(__VA_ARGS__) : (void)0)
