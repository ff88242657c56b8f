/* Writes a timeline event by event, and looks into its summary. */
#pragma once

#include "tests/support/suite.h"
#include "tools/timeline/timeline.h"

/* SEND(timeline, time, thread, event, its fields...), for heap 1 */
#define SEND(timeline, time, id, name, ...) SEND_TO(timeline, 1, time, id, name, __VA_ARGS__)
#define SEND_TO(timeline, heap, time, id, name, ...)                                           \
  send_event(timeline, &(struct event){EVENT_##name, (time), .source = (heap), .thread = (id), \
                                       .name = {__VA_ARGS__}})

static inline void send_event(struct timeline *timeline, const struct event *event) {
  timeline_sink(timeline)->accept(timeline_sink(timeline), event);
}

/* Destroys the timeline. */
static inline json_t *summarise(struct timeline *timeline) {
  timeline_finish(timeline);
  json_t *summary = timeline_summary(timeline, 100);
  timeline_destroy(timeline);
  return summary;
}

/* The value at a path such as "heaps.0.pauses.count". */
static inline const json_t *value_at(const json_t *json, const char *path) {
  g_auto(GStrv) steps = g_strsplit(path, ".", -1);
  for (char **step = steps; *step; step++)
    json = json_is_array(json) ? json_array_get(json, strtoul(*step, NULL, 10))
                               : json_object_get(json, *step);
  CU_ASSERT_PTR_NOT_NULL_FATAL(json);
  return json;
}

static inline uint64_t number_at(const json_t *json, const char *path) {
  return (uint64_t)json_integer_value(value_at(json, path));
}
