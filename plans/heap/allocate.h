/* Allocation's slow path. */
#pragma once

#include "plans/heap/heap.h"

/* brg_alloc_slow, without the profiler. */
brg_ref brg_allocate(struct brg_member *member, enum brg_kind kind, size_t bytes);
