/* The events of probes/events.h as values, and a place to send them.
 *
 *   sink->accept(sink, &(struct event){EVENT_packet_begin, .time_ns = now, .source = 1,
 *                                      .thread = 7, .packet_begin = {"mark", "trace"}}); */
#pragma once

#include <stdint.h>

#include "tools/common/events.h"

#define EVENT_NUMBER(field) uint64_t field;
#define EVENT_TEXT(field) const char *field;
#define EVENT_FIELDS(name, meaning, fields) \
  struct {                                  \
    fields                                  \
  } name; /* NOLINT(bugprone-macro-parentheses): a declarator */

/* Text may be NULL, and need last only for the call. A `cpu_ns` of 0 means unknown. */
struct event {
  enum event_kind kind;
  uint64_t time_ns;
  BRG_COMMON_FIELDS(EVENT_NUMBER, EVENT_TEXT)
  union {
    BRG_EVENTS(EVENT_FIELDS, EVENT_NUMBER, EVENT_TEXT)
  };
};

/* Events are missing from somewhere in this stretch of time. */
struct loss {
  uint64_t from_ns, to_ns;
  uint64_t events; /* 0 if nobody counted them */
};

/* Takes events in order of time, from one thread at a time, and each loss before the events that
 * follow it. */
struct event_sink {
  void (*accept)(struct event_sink *sink, const struct event *event);
  void (*lose)(struct event_sink *sink, struct loss loss);
};
