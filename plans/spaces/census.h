/* After a trace: merges a pair's marks, counts each block's, frees the blocks and large objects
 * that have none, and lists the blocks with free cells. It reads no object. */
#pragma once

#include "plans/spaces/space.h"

/* Once, when tracing has ended and every allocator has retired. Most of a full census's time
 * goes on clearing the marks before last, which `clears_later` leaves to brg_census_clear_stale. */
void brg_census_begin(struct brg_space *space, bool full, bool clears_later);

/* With the lock: clears up to this many words of those marks. A trace must find none left. */
void brg_census_clear_stale(struct brg_space *space, size_t most_words);

/* Takes the 64 blocks of one word of the per-block bitmaps. Workers may take a word each. */
void brg_census_take(struct brg_space *space, size_t word, bool full);
