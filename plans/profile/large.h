/* Finds the record of a large object, for a binding that frees those itself. Left to the next
 * collection, the record would be taken for whatever lay at that address by then. */
#pragma once

#include "plans/profile/lane.h"

struct brg_arena;
struct brg_profile;

/* For each page of the heap, the lane and index of the last record of an object that began there.
 * Relaxed: a place is checked against the record, under the lane's lock. */
struct brg_places {
  const struct brg_arena *arena;
  _Atomic uint64_t *of_page; /* NULL unless the binding may free */
};

bool brg_places_map(struct brg_places *places, const struct brg_arena *arena);
void brg_places_unmap(struct brg_places *places);

/* Call whenever a record has been put at this index. */
void brg_places_note(struct brg_profile *profile, const struct brg_lane *lane, size_t index);

/* A running mutator is about to free this object itself. */
void brg_profile_large_freed(struct brg_profile *profile, brg_ref object);
