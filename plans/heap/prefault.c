#include "plans/heap/prefault.h"

#include "scheduler/pool.h"

/* A program may end before it uses these pages, so beyond heap-min they are a small share. */
enum { MOST_AHEAD_BYTES = 4 * BRG_HUGE_BYTES, USED_PER_AHEAD = 16 };

static size_t bytes_wanted_warm(const struct brg_heap *heap, uint64_t headroom) {
  size_t used = heap->space.pages.used * BRG_PAGE_BYTES;
  size_t promised = brg_min(used, brg_saturating_sub(heap->pacer.config.min_bytes, used));
  size_t affordable = brg_min(brg_max(used / USED_PER_AHEAD, promised), MOST_AHEAD_BYTES);
  return brg_min(affordable, brg_saturating_sub(headroom, heap->space.partial_bytes));
}

static bool has_spare_helper(const struct brg_heap *heap) {
  /* A shared pool's helpers have others to serve, and may outlive the arena. Relaxed: a hint. */
  return heap->owns_pool && !heap->options.plan->never_collects &&
         brg_load_relaxed(&heap->world.count) < heap->pool->cpus &&
         brg_pool_idle_count(heap->pool, true) > 0;
}

struct brg_run brg_prefault_choose(struct brg_heap *heap, uint64_t headroom) {
  struct brg_pages *pages = &heap->space.pages;
  size_t wanted = bytes_wanted_warm(heap, headroom), warm = pages->warm * BRG_PAGE_BYTES;
  if (wanted < BRG_HUGE_BYTES || warm > wanted / 2 || !has_spare_helper(heap))
    return (struct brg_run){0};
  return brg_pages_warm_more(
      pages, brg_max(brg_round_down(wanted - warm, BRG_HUGE_BYTES), BRG_HUGE_BYTES));
}

static void populate(const struct brg_errand *errand) {
  brg_arena_populate(errand->words[0].constant, errand->words[1].number, errand->words[2].number);
}

void brg_prefault_start(struct brg_heap *heap, struct brg_run run) {
  if (!run.bytes) return;
  brg_pool_send(
      heap->pool,
      (struct brg_errand){
          populate, {{.constant = &heap->space.arena}, {run.offset}, {run.offset + run.bytes}}});
}
