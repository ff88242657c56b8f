/* The list in probes/events.h, as data. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "probes/events.h"

#define EVENT_KIND(name, meaning, fields) EVENT_##name,
enum event_kind { BRG_EVENTS(EVENT_KIND, , ) EVENT_KINDS };

enum { MAX_EVENT_FIELDS = 14 };

struct event_field {
  const char *name;
  bool is_text;
};

struct event_type {
  const char *name;
  struct event_field fields[MAX_EVENT_FIELDS]; /* the common ones first */
  size_t field_count;
};

extern const struct event_type event_types[EVENT_KINDS];
