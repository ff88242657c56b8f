/* One collection of a timeline, as a graph that `brigade sim` and `brigade stress` can replay.
 *
 * A trace tells how long each packet took, but not what spawned it, nor where it could have been
 * split. So a bucket's packets become independent, and each keeps its length and stays whole. A
 * bucket waits for all that had drained when it opened, which may be more than it did wait for. */
#pragma once

#include "tools/timeline/timeline.h"

/* The collection of that number in the first heap that has it, or the round if a scheduler ran
 * alone; for 0, the longest. Fails if events of it are missing. docs/policies.md gives the form. */
json_t *timeline_packet_graph(const struct timeline *timeline, uint64_t number, GError **error);
