/* Ramp-ups and ramp-downs; see <brigade/pacing.h>. */
#pragma once

#include <brigade/pacing.h>

/* Abandons the phases of brg_ramp_up that a longjmp has left, as far as the stack shows. */
void brg_ramps_notice_jumps(struct brg_mutator *mutator);
