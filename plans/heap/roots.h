/* Where a trace starts. */
#pragma once

#include "plans/heap/heap.h"

/* The trace bucket's first packet. It visits the roots, and in a nursery collection the cards. */
extern const struct brg_packet_kind brg_scan_roots;
