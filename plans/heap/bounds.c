#include "plans/heap/bounds.h"

#include <brigade/pacing.h>
#include <inttypes.h>
#include <sys/resource.h>

#include "scheduler/machine.h"

enum { MIB = 1 << 20 };

/* Spare address space lets a large object find a gap however the others lie. */
static bool map_arena(struct brg_arena *arena, uint64_t heap_bytes, uint64_t address_limit) {
  uint64_t roomy =
      brg_min(heap_bytes + brg_max(heap_bytes, brg_min(3 * heap_bytes, 4096 * (uint64_t)MIB)),
              address_limit / 2);
  return (roomy > heap_bytes && brg_arena_map(arena, brg_round_up(roomy, BRG_HUGE_BYTES))) ||
         brg_arena_map(arena, brg_round_up(heap_bytes, BRG_HUGE_BYTES));
}

enum brg_status brg_bounds_reserve(struct brg_heap *heap, struct brg_error *error) {
  struct brg_options *options = &heap->options;
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  uint64_t least = options->heap_max ? options->heap_max : brg_max(options->heap_min, MIB);
  if (!options->heap_max)
    options->heap_max = brg_max(
        least,
        brg_round_down(brg_min(brg_machine_memory_bytes() / 4 * 3, limit.rlim_cur / 2), MIB));
  while (!map_arena(&heap->space.arena, options->heap_max, limit.rlim_cur)) {
    if (options->heap_max > least)
      options->heap_max = brg_max(least, options->heap_max / 2);
    else if (limit.rlim_cur == RLIM_INFINITY)
      return brg_fail(error, BRG_NO_MEMORY,
                      "option heap-max: the system refuses %" PRIu64 " MiB of address space",
                      least / MIB);
    else
      return brg_fail(error, BRG_NO_MEMORY,
                      "option heap-max: %" PRIu64
                      " MiB does not fit the address space limit of %" PRIu64 " MiB (ulimit -v)",
                      least / MIB, (uint64_t)limit.rlim_cur / MIB);
  }
  brg_pages_init(&heap->space.pages, &heap->space.arena, options->heap_max);
  heap->max_object_bytes = brg_pages_room_in(&heap->space.pages, options->heap_max);
  /* Cells can always move into their class's holes. An object of several lines may fit none, so it
   * needs empty blocks to be kept for it. */
  if (heap->may_move && heap->space.arena.has_lines)
    heap->space.pages.copy_reserve =
        (size_t)((double)heap->max_object_bytes * options->plan->copy_reserve) / BRG_PAGE_BYTES;
  return BRG_OK;
}

void brg_set_heap_bounds(struct brg_mutator *mutator, size_t min_bytes, size_t max_bytes) {
  struct brg_heap *heap = brg_member_of(mutator)->heap;
  struct brg_pages *pages = &heap->space.pages;
  brg_lock(&heap->space.lock);
  max_bytes = brg_max(brg_max(max_bytes ? max_bytes : SIZE_MAX, MIB), brg_pages_footprint(pages));
  max_bytes = brg_min(max_bytes, heap->options.heap_max);
  min_bytes = brg_min(brg_max(min_bytes, heap->options.heap_min), max_bytes);
  brg_pages_set_limit(pages, max_bytes);
  brg_pacer_rebound(&heap->pacer, brg_pages_room_in(pages, min_bytes),
                    brg_pages_room_in(pages, max_bytes));
  heap->tight_collections = 0;
  brg_unlock(&heap->space.lock);
}
