/* Emits the events of events.h. A probe that nobody listens to costs one load and one branch, and
 * its arguments are not evaluated. */
#pragma once

#include <stdint.h>

#include "probes/events.h"

/* What an event belongs to: the process id in the high half, a serial number in the low. */
struct brg_probe_source {
  uint64_t id;
};

struct brg_probe_source brg_probe_new_source(void);

#define BRG_PROBE_NUMBER_PARAMETER(field) , uint64_t field
#define BRG_PROBE_TEXT_PARAMETER(field) , const char *field
#define BRG_PROBE_DECLARE(event, meaning, parameters)                                   \
  __attribute__((visibility("hidden"))) extern volatile uint16_t brg_listeners_##event; \
  void brg_emit_##event(struct brg_probe_source source parameters);
BRG_EVENTS(BRG_PROBE_DECLARE, BRG_PROBE_NUMBER_PARAMETER, BRG_PROBE_TEXT_PARAMETER)

/* BRG_PROBE(event, source, fields...) */
#define BRG_PROBE(event, ...) \
  (__builtin_expect(brg_listeners_##event, 0) ? brg_emit_##event(__VA_ARGS__) : (void)0)
