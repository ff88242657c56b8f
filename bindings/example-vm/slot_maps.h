/* An object's properties. The object points straight at its map, which takes one of four forms:
 *
 *   EMPTY_MAP   one for the whole VM                immutable, so without a lock
 *   SINGLE_MAP  a key and its value                 immutable, so without a lock
 *   ARRAY_MAP   up to 8 entries, searched in order  writers take its lock
 *   HASH_MAP    open addressing, at most half full  writers take its lock
 *
 * A map makes way for its successor by a compare-and-swap on the object. The two larger forms hand
 * one lock along, and swap under it. Readers never lock: an entry's key is written after its value,
 * and a map that has been replaced no longer changes. Keys are symbols. */
#pragma once

#include "vm.h"

enum { FIRST_ARRAY_ENTRIES = 4, MAX_ARRAY_ENTRIES = 8 };

value new_instance(struct thread *t); /* safepoint */

/* An array or hash map without entries. Safepoint. */
value new_large_map(struct thread *t, size_t capacity, const value *map_lock);

value get_property(value instance, value key); /* or ABSENT */
size_t count_properties(value instance);

/* Safepoint. */
void set_property(struct thread *t, const value *instance, const value *key, const value *v);
