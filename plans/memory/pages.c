#include "plans/memory/pages.h"

#include <sys/mman.h>

enum {
  HUGE_PAGES = BRG_HUGE_BYTES / BRG_PAGE_BYTES,
  SMALL_HEAP_PAGES = 16 * HUGE_PAGES,
  RESERVE_SHARE = 256
};
#define NONE SIZE_MAX

static size_t capacity_at(const struct brg_pages *pages, size_t frontier) {
  size_t tables = brg_arena_table_bytes(pages->arena, frontier * BRG_PAGE_BYTES);
  return brg_saturating_sub(pages->limit_bytes, tables) / BRG_PAGE_BYTES;
}

static size_t reserve_for(size_t heap_bytes) {
  return brg_round_up(heap_bytes / RESERVE_SHARE / BRG_PAGE_BYTES + 1, BRG_BLOCK_PAGES);
}

static void set_frontier(struct brg_pages *pages, size_t frontier) {
  pages->frontier = frontier;
  pages->capacity = capacity_at(pages, frontier);
}

void brg_pages_init(struct brg_pages *pages, struct brg_arena *arena, size_t limit_bytes) {
  *pages = (struct brg_pages){.arena = arena, .target = SIZE_MAX};
  brg_pages_set_limit(pages, limit_bytes);
}

void brg_pages_set_limit(struct brg_pages *pages, size_t limit_bytes) {
  pages->limit_bytes = limit_bytes;
  pages->reserve = reserve_for(limit_bytes);
  set_frontier(pages, pages->frontier);
}

void brg_pages_aim_for(struct brg_pages *pages, size_t bytes) {
  size_t held = pages->used + pages->warm, target = bytes / BRG_PAGE_BYTES;
  pages->target = target <= held + held / 4 ? target : SIZE_MAX;
}

size_t brg_pages_room_in(const struct brg_pages *pages, size_t heap_bytes) {
  size_t overhead =
      brg_arena_table_bytes(pages->arena, heap_bytes) + reserve_for(heap_bytes) * BRG_PAGE_BYTES;
  return brg_round_down(brg_saturating_sub(heap_bytes, overhead), BRG_PAGE_BYTES);
}

size_t brg_pages_footprint(const struct brg_pages *pages) {
  return (pages->used + pages->warm) * BRG_PAGE_BYTES +
         brg_arena_table_bytes(pages->arena, pages->frontier * BRG_PAGE_BYTES);
}

static bool advise(const struct brg_pages *pages, size_t from, size_t to, int advice) {
  char *start = pages->arena->base + from * BRG_PAGE_BYTES;
  return madvise(start, (to - from) * BRG_PAGE_BYTES, advice) == 0;
}

/* First fit, over the pages below `end` whose bit is `wanted`. */
static size_t find_run(const uint64_t *bits, bool wanted, size_t end, struct brg_run_hints *hints,
                       size_t count, size_t alignment) {
  size_t length = brg_min(count, BRG_RUN_LENGTHS);
  size_t *hint = alignment > 1 ? &hints->block : &hints->by_length[length];
  bool hint_follows = true;
  for (size_t start = *hint;;) {
    start = (brg_bits_find(bits, start, end, wanted) + alignment - 1) & -alignment;
    if (hint_follows) *hint = start;
    if (start + count > end) return NONE;
    size_t stop = brg_bits_find(bits, start, start + count, !wanted);
    if (stop == start + count) return start;
    if (stop - start >= length) hint_follows = false;
    start = stop;
  }
}

/* Makes the highest warm pages of a range cold, until `keep` remain in all. Only whole pages of the
 * system can go, so one of those stays warm while any part of it is used. */
static void release_warm(struct brg_pages *pages, size_t low, size_t high, size_t keep) {
  uint64_t *warm = pages->arena->warm, *used = pages->arena->used;
  size_t unit = brg_max(pages->arena->system_page_bytes / BRG_PAGE_BYTES, 1);
  low = brg_round_up(low, unit);
  for (size_t end = brg_min(brg_round_down(high, unit), pages->frontier);
       pages->warm > keep && end > low;) {
    end = brg_bits_find_last(warm, low, end, true);
    size_t start = brg_bits_find_last(warm, low, end, false);
    size_t from =
        brg_round_up(brg_bits_find_last(used, brg_round_down(start, unit), start, true), unit);
    size_t to = brg_round_down(brg_bits_find(used, end, brg_round_up(end, unit), true), unit);
    from = brg_max(from, brg_saturating_sub(to, brg_round_up(pages->warm - keep, unit)));
    end = from < to ? from : start;
    if (from >= to) continue;
    /* Or the kernel would in time fill the gap, to make the huge page whole again. */
    advise(pages, brg_round_down(from, HUGE_PAGES), brg_round_up(to, HUGE_PAGES), MADV_NOHUGEPAGE);
    /* It refuses locked memory, which then stays warm. */
    if (!advise(pages, from, to, MADV_DONTNEED)) return;
    pages->warm -= brg_bits_count(warm, from, to);
    brg_bits_fill(warm, from, to, false);
  }
}

static struct brg_run use(struct brg_pages *pages, size_t start, size_t count) {
  struct brg_arena *arena = pages->arena;
  size_t stale = brg_bits_find_last(arena->warm, start, start + count, true) - start;
  pages->warm -= brg_bits_count(arena->warm, start, start + count);
  pages->used += count;
  brg_bits_fill(arena->warm, start, start + count, false);
  brg_bits_fill(arena->used, start, start + count, true);
  return (struct brg_run){start * BRG_PAGE_BYTES, count * BRG_PAGE_BYTES, stale * BRG_PAGE_BYTES};
}

/* Asks for huge pages under a run that is about to be used, wherever all else in one is cold. The
 * rest of such a page becomes warm, so it must fit the limit. Tiny heaps go without, and small ones
 * do not round up their target. */
static void ask_for_huge_pages(struct brg_pages *pages, size_t start, size_t end) {
  struct brg_arena *arena = pages->arena;
  size_t from = brg_round_down(start, HUGE_PAGES), to = brg_round_up(end, HUGE_PAGES);
  if (pages->used < HUGE_PAGES) return;
  if (brg_bits_count(arena->used, from, start) || brg_bits_count(arena->warm, from, start))
    from += HUGE_PAGES;
  size_t frontier = brg_max(pages->frontier, to),
         extra = brg_saturating_sub(start, from) + to - end;
  bool overshoots =
      to <= SMALL_HEAP_PAGES && pages->target < to && end <= pages->target + HUGE_PAGES / 2;
  if (overshoots || brg_bits_count(arena->used, end, to) || brg_bits_count(arena->warm, end, to) ||
      pages->used + pages->warm + extra + pages->reserve > capacity_at(pages, frontier))
    to -= HUGE_PAGES;
  if (from >= to) return;
  if (pages->used + pages->warm + brg_saturating_sub(start, from) > pages->capacity) return;
  advise(pages, from, to, MADV_HUGEPAGE);
  brg_bits_fill(arena->warm, from, start, true);
  brg_bits_fill(arena->warm, end, to, true);
  pages->warm += brg_saturating_sub(start, from) + brg_saturating_sub(to, end);
  set_frontier(pages, brg_max(pages->frontier, to));
  pages->warm_hints = (struct brg_run_hints){0};
}

/* Commits a quarter more than is needed, so that a growing heap makes few system calls. */
static bool commit(struct brg_pages *pages, size_t frontier) {
  size_t needed = frontier * BRG_PAGE_BYTES,
         ample = brg_min(needed + needed / 4, pages->limit_bytes);
  return needed <= pages->arena->committed ||
         (ample > needed && brg_arena_commit(pages->arena, ample)) ||
         brg_arena_commit(pages->arena, needed);
}

static struct brg_run take_cold(struct brg_pages *pages, size_t count, size_t alignment,
                                size_t kept_back, enum brg_effort effort) {
  struct brg_arena *arena = pages->arena;
  size_t start = find_run(arena->used, false, arena->span / BRG_PAGE_BYTES, &pages->free_hints,
                          count, alignment);
  if (start == NONE) return (struct brg_run){0};
  size_t frontier = brg_max(pages->frontier, start + count),
         capacity = capacity_at(pages, frontier);
  if (pages->used + count + kept_back > capacity) return (struct brg_run){0};
  size_t warm_allowed =
      capacity - pages->used - count + brg_bits_count(arena->warm, start, start + count);
  bool over = pages->warm > warm_allowed;
  bool ragged = alignment == 1 && pages->warm >= count && pages->used + pages->warm > pages->target;
  if (((over || ragged) && effort == BRG_EFFORT_CHEAP) || !commit(pages, frontier))
    return (struct brg_run){0};
  if (over) {
    /* Release more than is needed now, so that the next runs need no system call. */
    size_t keep = brg_saturating_sub(warm_allowed, capacity / 64);
    release_warm(pages, start + count, NONE, keep);
    release_warm(pages, 0, start, keep);
    if (pages->warm > warm_allowed) return (struct brg_run){0};
  }
  struct brg_run run = use(pages, start, count);
  set_frontier(pages, frontier);
  if (!over) ask_for_huge_pages(pages, start, start + count);
  return run;
}

static struct brg_run take(struct brg_pages *pages, size_t count, size_t most, size_t alignment,
                           enum brg_effort effort) {
  size_t kept_back = (effort < BRG_EFFORT_RESERVE ? pages->reserve : 0) +
                     (effort < BRG_EFFORT_COPY && alignment > 1 ? pages->copy_reserve : 0);
  size_t room = brg_saturating_sub(pages->capacity, pages->used + kept_back);
  if (count > room) return (struct brg_run){0};
  if (pages->hints_stale) {
    pages->warm_hints = pages->free_hints = (struct brg_run_hints){0};
    pages->hints_stale = false;
  }
  const uint64_t *warm = pages->arena->warm;
  size_t start = pages->warm < count
                     ? NONE
                     : find_run(warm, true, pages->frontier, &pages->warm_hints, count, alignment);
  if (start == NONE) return take_cold(pages, count, alignment, kept_back, effort);
  size_t end = brg_bits_find(warm, start + count,
                             brg_min(start + brg_min(most, room), pages->frontier), false);
  return use(pages, start, (end - start) & -alignment);
}

struct brg_run brg_pages_take(struct brg_pages *pages, size_t bytes, enum brg_effort effort) {
  size_t count = brg_divide_up(bytes, BRG_PAGE_BYTES);
  return take(pages, count, count, 1, effort);
}

struct brg_run brg_pages_take_blocks(struct brg_pages *pages, size_t most, enum brg_effort effort) {
  return take(pages, BRG_BLOCK_PAGES, most * BRG_BLOCK_PAGES, BRG_BLOCK_PAGES, effort);
}

struct brg_run brg_pages_warm_more(struct brg_pages *pages, size_t bytes) {
  size_t from = pages->frontier, to = from + bytes / BRG_PAGE_BYTES;
  if (from % HUGE_PAGES || from - pages->used - pages->warm >= HUGE_PAGES ||
      to + pages->reserve > capacity_at(pages, to) || !commit(pages, to))
    return (struct brg_run){0};
  advise(pages, from, to, MADV_HUGEPAGE);
  brg_bits_fill(pages->arena->warm, from, to, true);
  pages->warm += to - from;
  set_frontier(pages, to);
  pages->hints_stale = true;
  return (struct brg_run){from * BRG_PAGE_BYTES, bytes};
}

void brg_pages_free(struct brg_pages *pages, size_t offset, size_t bytes) {
  size_t start = offset / BRG_PAGE_BYTES, count = bytes / BRG_PAGE_BYTES;
  brg_bits_fill(pages->arena->used, start, start + count, false);
  brg_bits_fill(pages->arena->warm, start, start + count, true);
  pages->used -= count;
  pages->warm += count;
  pages->hints_stale = true;
}

void brg_pages_trim(struct brg_pages *pages, size_t keep_bytes) {
  struct brg_arena *arena = pages->arena;
  size_t keep = brg_saturating_sub(keep_bytes / BRG_PAGE_BYTES, pages->used);
  if (pages->warm <= keep) return;
  release_warm(pages, 0, NONE, keep);
  size_t frontier = brg_max(brg_bits_find_last(arena->used, 0, pages->frontier, true),
                            brg_bits_find_last(arena->warm, 0, pages->frontier, true));
  brg_arena_release_tables(arena, frontier * BRG_PAGE_BYTES, pages->frontier * BRG_PAGE_BYTES);
  set_frontier(pages, frontier);
}
