/* The heap's sizes, as libgc reports them. */
#pragma once

#include <stdint.h>

/* The layout is that of GC_get_prof_stats. Sizes are in bytes. */
struct statistics {
  uintptr_t heap_bytes, free_bytes, unmapped_bytes;
  uintptr_t allocated_since, allocated_before; /* the last collection */
  uintptr_t uncollectable_bytes, collections, helpers;
  uintptr_t reclaimed_since, reclaimed_before, freed_since, obtained_bytes;
};

/* Zeroes until there is a heap. */
struct statistics statistics_now(void);

/* For the thread that has just collected. */
void statistics_note_collection(void);
