/* Steers the trace loop by the lie of the objects that it meets. */
#pragma once

#include "plans/trace/marker.h"

void brg_gait_begin(struct brg_marker *marker);

/* Chooses the gait anew, by the objects that have arrived on the stack. */
void brg_steer(struct brg_marker *marker);

/* Whether there is something to scan now. If the caller has `more_to_come`, a little may wait for
 * that, to keep the fetching going. */
bool brg_wants_turn(const struct brg_marker *marker, bool more_to_come);

/* Scans up to about 2,000 objects, which takes a few microseconds. */
void brg_take_turn(struct brg_marker *marker, bool more_to_come);
