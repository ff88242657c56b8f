/* Marks deferred references. */
#pragma once

#include "plans/trace/marker.h"

/* Empties the batch. The stack has room for all of it, and no word is held. */
void brg_batch_mark(struct brg_marker *marker);
