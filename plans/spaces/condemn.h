/* Chooses the blocks whose objects a collection moves. Call with the lock, before tracing.
 *
 * In a condemned block the bitmap that the trace does not mark is cleared, and then flags the
 * objects that have moved, each of which holds its new address in its first word. A mark means that
 * the object stays. */
#pragma once

#include "plans/spaces/space.h"

/* Every block of small objects, or every one that holds only young ones. */
void brg_condemn_all(struct brg_space *space, bool only_young);

/* Of the blocks that no allocator has needed since the last census, the sparsest of each class, for
 * as long as the others have room for their objects. None is more than `sixteenths` full. */
void brg_condemn_sparse(struct brg_space *space, unsigned sixteenths);
