/* After a trace: counts each block's marks, frees the blocks and large objects that have none, and
 * lists the blocks with free cells. It reads no object. */
#pragma once

#include "plans/spaces/space.h"

/* Once, when tracing has ended and every allocator has retired. */
void brg_census_begin(struct brg_space *space, bool full);

/* Takes the 64 blocks of one word of the per-block bitmaps. Workers may do different words at once.
 */
void brg_census_take(struct brg_space *space, size_t word, bool full);
