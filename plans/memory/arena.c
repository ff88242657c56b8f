#include "plans/memory/arena.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each side table, and how many of its bits describe one block. */
#define TABLES(TABLE)                                                   \
  TABLE(marks, BRG_BLOCK_GRANULES)                                      \
  TABLE(spare_marks, BRG_BLOCK_GRANULES)                                \
  TABLE(second_marks, arena->has_second_marks ? BRG_BLOCK_GRANULES : 0) \
  TABLE(starts, arena->has_lines ? BRG_BLOCK_GRANULES : 0)              \
  TABLE(cards, 8 * (size_t)BRG_BLOCK_CARDS)                             \
  TABLE(large_extents, 32 * (size_t)BRG_BLOCK_PAGES)                    \
  TABLE(used, BRG_BLOCK_PAGES)                                          \
  TABLE(warm, BRG_BLOCK_PAGES)                                          \
  TABLE(blocks, 8 * sizeof(struct brg_block))                           \
  TABLE(shapes, 8 * sizeof(struct brg_shape))                           \
  TABLE(routes, 8)                                                      \
  TABLE(occupied, 1)                                                    \
  TABLE(touched, 1)                                                     \
  TABLE(dirty, 1)

static size_t table_bytes(const struct brg_arena *arena, size_t heap_bytes, size_t bits_per_block) {
  size_t bits = brg_divide_up(heap_bytes, BRG_BLOCK_BYTES) * bits_per_block;
  size_t mask = arena->system_page_bytes - 1;
  return (brg_divide_up(bits, 8) + mask) & ~mask;
}

size_t brg_arena_table_bytes(const struct brg_arena *arena, size_t bytes) {
  size_t total = 0;
#define ADD(name, bits) total += table_bytes(arena, bytes, bits);
  TABLES(ADD)
  return total;
}

bool brg_arena_map(struct brg_arena *arena, size_t span) {
  arena->system_page_bytes = (size_t)sysconf(_SC_PAGESIZE);
  size_t tables_bytes = brg_arena_table_bytes(arena, span);
  arena->mapping_bytes = BRG_HUGE_BYTES + span + tables_bytes;
  void *mapping = mmap(NULL, arena->mapping_bytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return false;
  arena->mapping = mapping;
  /* Huge pages are asked for one at a time, as each is charged to the limit. */
  madvise(arena->mapping, arena->mapping_bytes, MADV_NOHUGEPAGE);
  arena->base = (char *)arena->mapping + (-(uintptr_t)arena->mapping & (BRG_HUGE_BYTES - 1));
  arena->span = span;
  char *next = arena->base + span;
#define PLACE(name, bits)     \
  arena->name = (void *)next; \
  next += table_bytes(arena, span, bits);
  TABLES(PLACE)
  if (mprotect(arena->base + span, tables_bytes, PROT_READ) == 0) return true;
  brg_arena_unmap(arena);
  return false;
}

void brg_arena_unmap(struct brg_arena *arena) {
  brg_unmap(arena->mapping, arena->mapping_bytes);
  arena->mapping = NULL;
}

static bool commit_table(const struct brg_arena *arena, void *table, size_t bits, size_t to) {
  size_t start = table_bytes(arena, arena->committed, bits), end = table_bytes(arena, to, bits);
  return start == end || mprotect((char *)table + start, end - start, PROT_READ | PROT_WRITE) == 0;
}

bool brg_arena_commit(struct brg_arena *arena, size_t bytes) {
  bytes = brg_min(brg_round_up(bytes, BRG_HUGE_BYTES), arena->span);
  bool granted = commit_table(arena, arena->base, 8 * (size_t)BRG_BLOCK_BYTES, bytes);
#define COMMIT(name, bits) \
  granted = granted && commit_table(arena, (void *)arena->name, bits, bytes);
  TABLES(COMMIT)
  if (granted) arena->committed = bytes;
  return granted;
}

void brg_arena_populate(const struct brg_arena *arena, size_t from, size_t to) {
  /* One at a time, since a call holds off those that change the mapping. It needs Linux 5.14. */
  for (; from < to; from += BRG_HUGE_BYTES) {
    size_t page = from / BRG_PAGE_BYTES;
    if (brg_bits_test(arena->warm, page) || brg_bits_test(arena->used, page))
      madvise(arena->base + from, BRG_HUGE_BYTES, MADV_POPULATE_WRITE);
  }
}

static void release_table(const struct brg_arena *arena, void *table, size_t bits, size_t from,
                          size_t to) {
  size_t start = table_bytes(arena, from, bits), end = table_bytes(arena, to, bits);
  if (start < end) madvise((char *)table + start, end - start, MADV_DONTNEED);
}

void brg_arena_release_tables(struct brg_arena *arena, size_t from, size_t to) {
#define RELEASE(name, bits) release_table(arena, (void *)arena->name, bits, from, to);
  TABLES(RELEASE)
}
