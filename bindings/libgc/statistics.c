#include "bindings/libgc/statistics.h"

#include <stdio.h>
#include <string.h>

#include "bindings/libgc/collection.h"
#include "bindings/libgc/threads.h"

static _Atomic uint64_t allocated_before;

void statistics_note_collection(void) { allocated_before = brg_heap_stats(heap).allocated_bytes; }

static struct brg_stats read_stats(void) {
  if (!heap) return (struct brg_stats){0};
  enter();
  struct brg_stats stats = brg_heap_stats(heap);
  leave();
  return stats;
}

struct statistics statistics_now(void) {
  uint64_t before = allocated_before; /* read first, so it is no more than the total */
  struct brg_stats stats = read_stats();
  uint64_t least = collection_least_heap_bytes(), since = stats.allocated_bytes - before;
  uint64_t bytes = stats.heap_bytes > least ? stats.heap_bytes : least;
  uint64_t used = stats.live_bytes + since;
  return (struct statistics){
      .heap_bytes = bytes,
      .free_bytes = bytes > used ? bytes - used : 0,
      .allocated_since = since,
      .allocated_before = before,
      .collections = GC_gc_no,
      .helpers = (uintptr_t)GC_parallel,
      .reclaimed_before = before > stats.live_bytes ? before - stats.live_bytes : 0,
      .obtained_bytes = bytes,
  };
}

EXPORT size_t GC_get_heap_size(void) { return statistics_now().heap_bytes; }
ALIAS(GC_get_obtained_from_os_bytes, GC_get_heap_size);
EXPORT size_t GC_get_free_bytes(void) { return statistics_now().free_bytes; }
EXPORT size_t GC_get_bytes_since_gc(void) { return statistics_now().allocated_since; }
EXPORT size_t GC_get_total_bytes(void) { return read_stats().allocated_bytes; }
EXPORT unsigned long GC_get_full_gc_total_time(void) { return read_stats().paused_ns / 1000000; }

EXPORT size_t GC_get_memory_use(void) {
  struct statistics now = statistics_now();
  return now.heap_bytes - now.free_bytes;
}

EXPORT void GC_get_heap_usage_safe(uintptr_t *heap_bytes, uintptr_t *free_bytes,
                                   uintptr_t *unmapped_bytes, uintptr_t *since, uintptr_t *total) {
  struct statistics now = statistics_now();
  if (heap_bytes) *heap_bytes = now.heap_bytes;
  if (free_bytes) *free_bytes = now.free_bytes;
  if (unmapped_bytes) *unmapped_bytes = now.unmapped_bytes;
  if (since) *since = now.allocated_since;
  if (total) *total = now.allocated_before + now.allocated_since;
}

/* Fields that a newer client knows of are filled with ones. */
EXPORT size_t GC_get_prof_stats(void *out, size_t bytes) {
  struct statistics now = statistics_now();
  size_t known = bytes < sizeof now ? bytes : sizeof now;
  memset(mempcpy(out, &now, known), 0xff, bytes - known);
  return known;
}
ALIAS(GC_get_prof_stats_unsafe, GC_get_prof_stats);

EXPORT void GC_dump(void) {
  struct statistics now = statistics_now();
  fprintf(stderr, "brigade: a heap of %zu bytes, %zu of them free, after %zu collections\n",
          now.heap_bytes, now.free_bytes, now.collections);
}
ALIAS(GC_dump_named, GC_dump);
