/* Marks deferred references. */
#pragma once

#include "plans/trace/marker.h"

/* Whether most references of the batch lie close to the next. */
bool brg_batch_is_clustered(const struct brg_marker *marker);

/* Empties the batch. The stack has room for all of it, and no word is held. */
void brg_batch_mark(struct brg_marker *marker);
