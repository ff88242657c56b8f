/* The parts of the summary that the page needs for more pauses than the worst. */
#pragma once

#include "tools/timeline/model.h"

json_t *summarise_pause(const struct heap *heap, const struct pause *pause);

static inline json_t *json_count(uint64_t value) {
  return json_integer((json_int_t)MIN(value, INT64_MAX));
}
