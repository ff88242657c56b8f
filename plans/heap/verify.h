/* The heap verifier. */
#pragma once

#include "plans/heap/heap.h"

/* With the world stopped and every allocator retired: checks each reference that the roots reach
 * and, if asked, that the barrier saw each one from an old object to a young. At a bad one it
 * reports the slot, its holder and a shortest path from a root, and aborts. */
void brg_verify(struct brg_heap *heap, const char *when, uint64_t collection, bool check_barrier);
