/* Where a trace starts: the binding's roots, and those that the library keeps. */
#pragma once

#include "plans/heap/heap.h"

enum brg_root_sorts { BRG_PRECISE_ROOTS = 1, BRG_PINNING_ROOTS = 2, BRG_ALL_ROOTS = 3 };

void brg_roots_visit_thread(struct brg_member *member, struct brg_visitor *visitor,
                            enum brg_root_sorts sorts);
void brg_roots_visit_global(struct brg_heap *heap, struct brg_visitor *visitor,
                            enum brg_root_sorts sorts);

/* Before any block is condemned: marks what the pinning roots reach directly, so that it stays, and
 * leaves its scanning to the cards. */
void brg_roots_pin(struct brg_heap *heap);

/* Visits the roots that are not pinned already, and leaves the scanning to other packets. */
void brg_roots_scan(struct brg_worker *worker, struct brg_packet *packet);
