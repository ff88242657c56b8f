/* Turns events into reports. Send events to the sink, from a recording or from memory; finish; then
 * ask for any of the reports.
 *
 * Events with different `source`s are reported apart, each as a heap. Where a source has buckets
 * but no pauses, as when the scheduler runs alone, each round counts as a pause. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "tools/timeline/event.h"

struct timeline;

struct timeline *timeline_create(void);
void timeline_destroy(struct timeline *timeline);

struct event_sink *timeline_sink(struct timeline *timeline);

/* Ignores the events outside these times, which count from the first event. */
void timeline_limit(struct timeline *timeline, uint64_t from_ns, uint64_t to_ns);

/* Call once, after the last event. */
void timeline_finish(struct timeline *timeline);

/* The object that docs/timeline.md describes, with the `worst` longest pauses of each heap. */
json_t *timeline_summary(const struct timeline *timeline, unsigned worst);
void timeline_print_summary(const json_t *summary, FILE *out);

bool timeline_write_page(const struct timeline *timeline, const char *title, const char *path,
                         GError **error);
bool timeline_write_perfetto(const struct timeline *timeline, const char *path, GError **error);
