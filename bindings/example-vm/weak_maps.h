/* Maps from objects to values, whose entries last only as long as their keys. A value that refers
 * to its own key does not keep it alive. */
#pragma once

#include "vm.h"

value new_weak_map(struct thread *t); /* safepoint */

value weak_map_get(struct thread *t, value map, value key); /* or ABSENT */
size_t weak_map_count(struct thread *t, value map);

/* Safepoint. */
void weak_map_set(struct thread *t, const value *map, const value *key, const value *v);
