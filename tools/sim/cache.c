#include "tools/sim/cache.h"

#include <brigade/scheduler.h>
#include <glib.h>

#include "scheduler/atomics.h"
#include "scheduler/support.h"

struct line {
  uint64_t holders[BRG_MAX_WORKERS / 64];
  unsigned holder_count;
  double settled_ns; /* when its last write is done */
};

/* `recent` spares most look-ups in `lines`. */
enum { RECENT_SLOTS = 4093 };
static GHashTable *lines;
static struct recent {
  uintptr_t number;
  struct line *line;
} recent[RECENT_SLOTS];

void cache_reset(void) {
  if (lines) g_hash_table_unref(lines);
  lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  memset(recent, 0, sizeof recent);
}

void cache_forget(const void *start, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += BRG_CACHE_LINE)
    g_hash_table_remove(lines, (void *)(((uintptr_t)start + offset) / BRG_CACHE_LINE));
  memset(recent, 0, sizeof recent);
}

static struct line *line_at(const volatile void *address) {
  uintptr_t number = (uintptr_t)address / BRG_CACHE_LINE;
  struct recent *slot = &recent[number % RECENT_SLOTS];
  if (slot->number == number) return slot->line;
  struct line *line = g_hash_table_lookup(lines, (void *)number);
  if (!line) g_hash_table_insert(lines, (void *)number, line = g_new0(struct line, 1));
  *slot = (struct recent){number, line};
  return line;
}

static bool holds(const struct line *line, unsigned core) {
  return line->holders[core / 64] & brg_bit(core);
}

bool cache_hits(const volatile void *address, bool writes, unsigned core) {
  const struct line *line = line_at(address);
  return holds(line, core) && (!writes || line->holder_count == 1);
}

double cache_fetch(const volatile void *address, bool writes, unsigned core, double now_ns,
                   double transfer_ns) {
  struct line *line = line_at(address);
  double arrival_ns = MAX(now_ns, line->settled_ns) + transfer_ns;
  if (writes) *line = (struct line){.settled_ns = arrival_ns};
  line->holder_count += !holds(line, core);
  line->holders[core / 64] |= brg_bit(core);
  return arrival_ns;
}
