/* How large a heap may be: what the options, the machine and brg_set_heap_bounds allow. */
#pragma once

#include "plans/heap/heap.h"

/* Resolves heap-max, and maps the address space for it. The plan has been chosen. */
enum brg_status brg_bounds_reserve(struct brg_heap *heap, struct brg_error *error);
