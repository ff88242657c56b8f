/* Marks deferred references. */
#pragma once

#include "plans/trace/marker.h"

/* Empties the batch, and returns whether most of its references lay close to the next. The stack
 * has room for all of it, and no word is held. */
bool brg_batch_mark(struct brg_marker *marker);
