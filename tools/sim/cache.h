/* Which cores hold each cache line that atomics touch. Caches are never full, and other memory is
 * free: its cost is part of a packet's work. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void cache_reset(void);
void cache_forget(const void *start, size_t bytes);

/* Whether the core can make the access without moving the line. */
bool cache_hits(const volatile void *address, bool writes, unsigned core);

/* Moves the line, and returns when it arrives. Writers take turns; readers wait only for them. */
double cache_fetch(const volatile void *address, bool writes, unsigned core, double now_ns,
                   double transfer_ns);
