/* The process's one heap. */
#pragma once

#include <brigade/brigade.h>

#include "bindings/libgc/abi.h"

/* Fixed once the heap has started; until then, zeroes. */
extern struct brg_heap *heap;
extern struct brg_atlas atlas;
extern size_t padding; /* added to each request, so that a pointer just past the end counts */

/* Makes the heap, once. The caller is not attached yet. Returns whether it was this call that did.
 */
bool start_heap(void);

static inline bool is_in_heap(const void *address) {
  return (uintptr_t)address - atlas.base < atlas.span;
}
