/* Cards remember marked objects that must be scanned again: old ones that a mutator has written to,
 * and those that a full mark stack had no room for. They need no memory beyond their table. */
#pragma once

#include "plans/trace/marker.h"

/* Remembers a write to one of `holder`'s slots, which need not lie inside it. */
void brg_cards_dirty_slot(struct brg_arena *arena, brg_ref holder, const void *slot);

void brg_cards_dirty_object(struct brg_arena *arena, brg_ref object);

/* Whether brg_cards_dirty_slot's record of that write is in place. */
bool brg_cards_remember(const struct brg_arena *arena, brg_ref holder, const void *slot);

/* Cleans the dirty cards of the 64 blocks of one bitmap word, and scans their marked objects. */
void brg_cards_scan(struct brg_marker *marker, size_t word);

/* Does that for the words [words[0], words[1]). */
extern const struct brg_packet_kind brg_scan_cards;
