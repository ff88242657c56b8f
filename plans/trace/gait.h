/* Steers the trace loop by the lie of the objects that it meets. */
#pragma once

#include "plans/trace/marker.h"

/* Scans a few microseconds' worth of what is queued. */
void brg_take_turn(struct brg_marker *marker);
