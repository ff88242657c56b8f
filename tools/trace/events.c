#include "tools/trace/events.h"

#include <glib.h>

#include "probes/events.h"

#define NUMBER(field) {#field, false},
#define TEXT(field) {#field, true},
#define EVENT(name, meaning, fields)         \
  {#name,                                    \
   {BRG_COMMON_FIELDS(NUMBER, TEXT) fields}, \
   G_N_ELEMENTS(((struct event_field[]){BRG_COMMON_FIELDS(NUMBER, TEXT) fields}))},

const struct event_type event_types[] = {BRG_EVENTS(EVENT, NUMBER, TEXT)};
const size_t event_type_count = G_N_ELEMENTS(event_types);
