/* Pairs each thread's events into spans. A span is added when it begins, as cut and of no length,
 * and completed when it ends; so a missing event spoils that span alone. */
#pragma once

#include "tools/timeline/model.h"

void lane_accept(struct timeline *timeline, struct lane *lane, const struct event *event);

/* Stretches to `end_ns` whatever the thread was still doing. */
void lane_finish(struct timeline *timeline, struct lane *lane, uint64_t end_ns);

/* A span of the lane that begins now. */
struct span lane_span(struct timeline *timeline, const struct lane *lane, enum span_kind kind,
                      const char *name);
void span_complete(struct span *span, uint64_t end_ns);
