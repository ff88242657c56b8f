/* Hands out runs of pages, for blocks and large objects alike, and keeps the heap within its limit.
 * The caller excludes other threads.
 *
 * A page is used, warm (free, but perhaps resident) or cold (free, and reads as zeroes).
 *   .limit     (used + warm) pages + the side tables below `frontier` <= limit_bytes
 *   .frontier  all pages from `frontier` on are cold, and all below it are committed
 * Warm pages go first, lowest first, so a steady program makes no system call. */
#pragma once

#include "plans/memory/arena.h"

enum { BRG_RUN_LENGTHS = 64 };

/* No run of each sort starts below these. */
struct brg_run_hints {
  size_t block;
  size_t by_length[BRG_RUN_LENGTHS + 1];
};

struct brg_pages {
  struct brg_arena *arena;
  size_t limit_bytes;
  size_t reserve;      /* pages that only a collection's own work may take */
  size_t copy_reserve; /* pages that mutators may not take for blocks */
  size_t target;       /* see brg_pages_aim_for */
  size_t frontier, used, warm;
  size_t capacity; /* what .limit allows at this frontier */
  struct brg_run_hints warm_hints, free_hints;
  bool hints_stale;
};

enum brg_effort {
  BRG_EFFORT_CHEAP,   /* fail rather than give warm pages to the system, or pass the target for want
                         of a long run */
  BRG_EFFORT_FULL,    /* fail only at the reserves, or if the system refuses */
  BRG_EFFORT_COPY,    /* take from the copy reserve */
  BRG_EFFORT_RESERVE, /* take from both */
};

struct brg_run {
  size_t offset;
  size_t bytes;       /* 0 on failure */
  size_t stale_bytes; /* all after these are zeroes */
};

void brg_pages_init(struct brg_pages *pages, struct brg_arena *arena, size_t limit_bytes);

/* To no less than the footprint. */
void brg_pages_set_limit(struct brg_pages *pages, size_t limit_bytes);

/* After a collection: the heap is meant to fill so much. If it is about that size already, cheap
 * requests and huge pages then avoid passing it. A growing heap would soon pass it anyway. */
void brg_pages_aim_for(struct brg_pages *pages, size_t bytes);

/* The most that objects could take of a heap of `heap_bytes`, given its tables and reserve. */
size_t brg_pages_room_in(const struct brg_pages *pages, size_t heap_bytes);

/* What the limit bounds. */
size_t brg_pages_footprint(const struct brg_pages *pages);

struct brg_run brg_pages_take(struct brg_pages *pages, size_t bytes, enum brg_effort effort);

/* One whole block, or up to `most` if warm ones lie together. */
struct brg_run brg_pages_take_blocks(struct brg_pages *pages, size_t most, enum brg_effort effort);

/* Makes huge pages above all the others warm, if the limit has room and little below is cold. */
struct brg_run brg_pages_warm_more(struct brg_pages *pages, size_t bytes);

void brg_pages_free(struct brg_pages *pages, size_t offset, size_t bytes);

/* Gives the system warm pages, highest first, until at most `keep_bytes` are used or warm. */
void brg_pages_trim(struct brg_pages *pages, size_t keep_bytes);
