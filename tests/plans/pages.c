/* The page allocator against its invariants, under random use. */
#include "plans/memory/pages.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/plans/vm.h"

enum { MAX_RUNS = 512 };

struct trial {
  struct brg_arena arena;
  struct brg_pages pages;
  uint64_t *seed;
  struct brg_run held[MAX_RUNS];
  size_t held_bytes, refusals;
};

static size_t page_count(const struct trial *trial) { return trial->arena.span / BRG_PAGE_BYTES; }

/* The first fit, found the slow way; or SIZE_MAX. */
static size_t first_fit(const struct trial *trial, const uint64_t *bits, bool wanted, size_t count,
                        size_t alignment) {
  for (size_t page = 0, start = 0; page < page_count(trial); page++) {
    if (brg_bits_test(bits, page) != wanted)
      start = brg_round_up(page + 1, alignment);
    else if (page + 1 == start + count)
      return start * BRG_PAGE_BYTES;
  }
  return SIZE_MAX;
}

static bool invariants_hold(const struct trial *trial) {
  const struct brg_pages *pages = &trial->pages;
  const struct brg_arena *arena = &trial->arena;
  for (size_t word = 0; word < page_count(trial) / 64; word++)
    if (arena->used[word] & arena->warm[word]) return false;
  return pages->used * BRG_PAGE_BYTES == trial->held_bytes &&
         brg_bits_count(arena->used, 0, page_count(trial)) == pages->used &&
         brg_bits_count(arena->warm, 0, page_count(trial)) == pages->warm &&
         brg_bits_count(arena->used, 0, pages->frontier) == pages->used &&
         brg_bits_count(arena->warm, 0, pages->frontier) == pages->warm &&
         brg_pages_footprint(pages) <= pages->limit_bytes;
}

static bool cold_pages_are_not_resident(const struct trial *trial) {
  if (EMULATED) return true; /* qemu's mincore answers in the host's pages */
  const struct brg_arena *arena = &trial->arena;
  size_t unit = arena->system_page_bytes / BRG_PAGE_BYTES;
  unsigned char *resident = malloc(page_count(trial));
  bool right = resident && mincore(arena->base, arena->span, resident) == 0;
  size_t real_unit = (size_t)getpagesize() / BRG_PAGE_BYTES;
  for (size_t page = 0; right && page < page_count(trial); page += unit)
    right = !(resident[page / real_unit] & 1) || brg_bits_count(arena->used, page, page + unit) ||
            brg_bits_count(arena->warm, page, page + unit);
  free(resident);
  return right;
}

/* Each page that is held bears its run's stamp, so overlapping runs show. */
static uint64_t *stamp_of(const struct trial *trial, struct brg_run run, size_t within) {
  return (uint64_t *)(void *)(trial->arena.base + run.offset + within);
}

static bool take(struct trial *trial, struct brg_run *run) {
  struct brg_pages *pages = &trial->pages;
  bool blocks = brg_test_random(trial->seed, 2);
  size_t most =
      1 + brg_test_random(trial->seed, blocks ? 4 : 2U << brg_test_random(trial->seed, 10));
  size_t count = blocks ? BRG_BLOCK_PAGES : most, alignment = blocks ? BRG_BLOCK_PAGES : 1;
  enum brg_effort effort = (enum brg_effort)brg_test_random(trial->seed, BRG_EFFORT_RESERVE + 1);
  size_t warm = first_fit(trial, trial->arena.warm, true, count, alignment);
  size_t unused = first_fit(trial, trial->arena.used, false, count, alignment);
  *run = blocks ? brg_pages_take_blocks(pages, most, effort)
                : brg_pages_take(pages, count * BRG_PAGE_BYTES - 1, effort);
  if (!run->bytes) {
    trial->refusals++;
    size_t sure_room = brg_saturating_sub(
        pages->limit_bytes,
        brg_arena_table_bytes(&trial->arena, trial->arena.span) + pages->reserve * BRG_PAGE_BYTES);
    return effort == BRG_EFFORT_CHEAP || unused == SIZE_MAX ||
           trial->arena.system_page_bytes > BRG_PAGE_BYTES ||
           trial->held_bytes + count * BRG_PAGE_BYTES > sure_room;
  }
  trial->held_bytes += run->bytes;
  bool right = run->offset == (warm == SIZE_MAX ? unused : warm) &&
               run->bytes % (count * BRG_PAGE_BYTES) == 0 &&
               run->bytes <= most * alignment * BRG_PAGE_BYTES &&
               (effort == BRG_EFFORT_RESERVE || pages->used + pages->reserve <= pages->capacity);
  for (size_t within = 0; within < run->bytes; within += BRG_PAGE_BYTES) {
    right &= within < run->stale_bytes || *stamp_of(trial, *run, within) == 0;
    *stamp_of(trial, *run, within) = run->offset + 1;
  }
  return right;
}

static bool give_back(struct trial *trial, struct brg_run *run) {
  bool intact = true;
  for (size_t within = 0; within < run->bytes; within += BRG_PAGE_BYTES)
    intact &= *stamp_of(trial, *run, within) == run->offset + 1;
  brg_pages_free(&trial->pages, run->offset, run->bytes);
  trial->held_bytes -= run->bytes;
  *run = (struct brg_run){0};
  return intact;
}

static bool trim(struct trial *trial, size_t keep_bytes) {
  brg_pages_trim(&trial->pages, keep_bytes);
  size_t kept = (trial->pages.used + trial->pages.warm) * BRG_PAGE_BYTES;
  /* Larger system pages cannot all be split. */
  return kept <= brg_max(keep_bytes, trial->held_bytes) ||
         trial->arena.system_page_bytes > BRG_PAGE_BYTES;
}

static bool step(struct trial *trial) {
  if (brg_test_random(trial->seed, 200) == 0)
    return trim(trial, brg_test_random(trial->seed, trial->pages.limit_bytes)) &&
           cold_pages_are_not_resident(trial);
  struct brg_run *run = &trial->held[brg_test_random(trial->seed, MAX_RUNS)];
  return run->bytes ? give_back(trial, run) : take(trial, run);
}

/* The linker sends the library's question here. Larger pages are a stricter kind of smaller ones.
 */
static long least_page_bytes;
__typeof__(sysconf) __real_sysconf, __wrap_sysconf;

long __wrap_sysconf(int name) {
  long answer = __real_sysconf(name);
  return name == _SC_PAGESIZE && answer < least_page_bytes ? least_page_bytes : answer;
}

static void try_limit(size_t limit, uint64_t *seed) {
  struct trial trial = {.seed = seed};
  CU_ASSERT_FATAL(brg_arena_map(&trial.arena, brg_round_up(2 * limit, BRG_HUGE_BYTES)));
  brg_pages_init(&trial.pages, &trial.arena, limit);
  bool right = true;
  for (size_t i = 0; right && i < scaled(16000); i++)
    right = step(&trial) && invariants_hold(&trial);
  CU_ASSERT(right);
  CU_ASSERT(trial.refusals > 0);
  for (size_t i = 0; i < MAX_RUNS; i++) CU_ASSERT(give_back(&trial, &trial.held[i]));
  CU_ASSERT(trim(&trial, 0) && cold_pages_are_not_resident(&trial));
  CU_ASSERT_EQUAL(brg_pages_footprint(&trial.pages), 0);
  size_t room = brg_pages_room_in(&trial.pages, limit);
  CU_ASSERT(brg_pages_take(&trial.pages, room, BRG_EFFORT_FULL).bytes >= room);
  brg_arena_unmap(&trial.arena);
}

static void test_random_use_keeps_the_invariants(void) {
  uint64_t seed = brg_test_seed();
  try_limit(MIB, &seed);
  try_limit(5 * MIB + 12345, &seed);
  try_limit(16 * MIB, &seed);
}

static void test_larger_system_pages_keep_the_invariants(void) {
  uint64_t seed = brg_test_seed();
  for (least_page_bytes = 16 * KIB; least_page_bytes <= 64 << 10; least_page_bytes *= 4)
    try_limit(5 * MIB + 12345, &seed);
  least_page_bytes = 0;
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_random_use_keeps_the_invariants),
      BRG_TEST(test_larger_system_pages_keep_the_invariants),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
