/* The parts of the summary that the page needs for more pauses than the worst. */
#pragma once

#include "tools/timeline/model.h"

json_t *summarise_pause(const struct heap *heap, const struct pause *pause);
