/* The lists of blocks with free space that no allocator holds. Call with the space's lock. */
#pragma once

#include "plans/spaces/space.h"

/* The free space of its last census, or none if it has been allocated in since. */
size_t brg_block_free_bytes(const struct brg_block *block);

void brg_partial_push(struct brg_space *space, struct brg_block *block);
struct brg_block *brg_partial_pop(struct brg_space *space, enum brg_kind kind, size_t size_class);

/* Takes off the lists every block, or only those that have been allocated in. */
void brg_partial_clear(struct brg_space *space, bool only_touched);
