/* One LTTng tracepoint for each event. lttng-ust reads this file many times, with other meanings
 * for its macros each time. `recording` is not written: it is there for a session's filter. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER brigade
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "probes/lttng/tracepoints.h"

#if !defined(BRG_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BRG_TRACEPOINTS_H

#include <lttng/tracepoint.h>

#include "probes/provider.h"

#define STAMP_NUMBER(field) lttng_ust_field_integer(uint64_t, field, event->stamp.field)
#define STAMP_TEXT(field) lttng_ust_field_string(field, event->stamp.field)
#define OWN_NUMBER(field) lttng_ust_field_integer(uint64_t, field, event->field)
#define OWN_TEXT(field) lttng_ust_field_string(field, event->field)

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): `fields` is a list */
#define TRACEPOINT(name, meaning, fields)                                                 \
  LTTNG_UST_TRACEPOINT_EVENT(brigade, name,                                               \
      LTTNG_UST_TP_ARGS(const struct brg_event_##name *, event, uint64_t, recording),     \
      LTTNG_UST_TP_FIELDS(lttng_ust_field_integer_nowrite(uint64_t, recording, recording) \
                          BRG_COMMON_FIELDS(STAMP_NUMBER, STAMP_TEXT) fields))            \
  LTTNG_UST_TRACEPOINT_MODEL_EMF_URI(brigade, name, BRG_TRACE_FORMAT)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

BRG_EVENTS(TRACEPOINT, OWN_NUMBER, OWN_TEXT)

#endif

#include <lttng/tracepoint-event.h>
