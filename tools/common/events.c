#include "tools/common/events.h"

#include <glib.h>

#define NUMBER(field) {#field, false},
#define TEXT(field) {#field, true},
#define ALL_FIELDS(...) {BRG_COMMON_FIELDS(NUMBER, TEXT) __VA_ARGS__}
#define EVENT(name, meaning, fields) \
  {#name, ALL_FIELDS(fields), G_N_ELEMENTS(((struct event_field[])ALL_FIELDS(fields)))},

const struct event_type event_types[EVENT_KINDS] = {BRG_EVENTS(EVENT, NUMBER, TEXT)};
