#include "tools/trial/capture.h"

#include <string.h>

#include "probes/provider.h"
#include "scheduler/platform.h"
#include "tools/timeline/timeline.h"
#include "tools/trial/failure.h"

enum { MAX_EVENTS = 4000000 };

struct record {
  struct event event;
  char thread_name[16]; /* the stamp's goes with its thread; other text outlives the trial */
};

static struct record *records;
static _Atomic size_t count; /* relaxed: joining the threads orders the records */

static struct event *add(enum event_kind kind, const struct brg_stamp *stamp) {
  size_t index = atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
  if (index >= MAX_EVENTS) refuse("--timeline: over %d events; use fewer --rounds", MAX_EVENTS);
  struct record *record = &records[index];
  g_strlcpy(record->thread_name, stamp->thread_name, sizeof record->thread_name);
  record->event = (struct event){kind,          brg_now_ns(),        stamp->source,
                                 stamp->thread, record->thread_name, stamp->cpu_ns};
  return &record->event;
}

#define COPY(field) to->field = from->field;
#define DEFINE_RECORD(name, meaning, copies)                       \
  static void record_##name(const struct brg_event_##name *from) { \
    __auto_type to = &add(EVENT_##name, &from->stamp)->name;       \
    copies                                                         \
  }
BRG_EVENTS(DEFINE_RECORD, COPY, COPY)

static const int wanted = true;
#define ENTRY(name, meaning, fields) .wants_##name = &wanted, .record_##name = record_##name,
static const struct brg_provider provider = {BRG_EVENTS(ENTRY, , )};

void capture_begin(void) {
  records = g_new(struct record, MAX_EVENTS); /* untouched pages cost nothing */
  brg_loaded_provider = &provider;
}

static int compare_events(const void *left, const void *right) {
  const struct event *a = *(struct event *const *)left, *b = *(struct event *const *)right;
  return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

void capture_end(const char *title, const char *path) {
  brg_loaded_provider = NULL;
  g_autoptr(GPtrArray) events = g_ptr_array_new();
  for (size_t i = 0; i < count; i++) g_ptr_array_add(events, &records[i].event);
  g_ptr_array_sort(events, compare_events); /* stable */
  struct timeline *timeline = timeline_create();
  struct event_sink *sink = timeline_sink(timeline);
  for (guint i = 0; i < events->len; i++) sink->accept(sink, events->pdata[i]);
  timeline_finish(timeline);
  GError *error = NULL;
  if (!timeline_write_page(timeline, title, path, &error)) refuse("%s", error->message);
  timeline_destroy(timeline);
  g_free(records);
}
