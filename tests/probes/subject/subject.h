/* The subject's two workloads, each with four workers. The first call sets one up. */
#pragma once

#include <brigade/brigade.h>

struct brg_schedule *run_rounds(long count);
void end_rounds(void);

struct brg_heap *run_collections(long count);

/* With a concurrent plan and no helpers: fills the heap in a ramp-up, in the middle of a cycle. */
void fall_behind(void);
