/* Where the descriptions of graphs come from. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum scenario_set { NO_SCENARIOS, TIMED_SCENARIOS, EXHAUSTIBLE_SCENARIOS };

struct scenario {
  const char *name; /* NULL ends the table */
  enum scenario_set set;
  const char *summary, *json;
};
extern const struct scenario scenarios[];

/* Whether `source` names the folder of a trace. */
bool is_recording(const char *source);

/* `source` is a scenario's name, a JSON file, or the folder of a trace, of which it takes one
 * collection (for 0, the longest). Exits if it cannot be read. */
json_t *graph_describe(const char *source, uint64_t collection);
