/* Allocating objects, and freeing them by hand. */
#pragma once

#include "bindings/libgc/kinds.h"

/* The small objects that a thread has freed, linked by their first words and otherwise zeroed.
 * Nothing scans the lists, so each collection empties them. */
struct free_lists {
  void *first[KIND_TYPED][BRG_SIZE_CLASSES];
  bool any;
};

void free_lists_drop(struct free_lists *lists);
