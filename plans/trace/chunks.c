#include "plans/trace/chunks.h"

static void push(struct brg_trace *trace, struct brg_chunk *chunk) {
  chunk->next = trace->free_chunks;
  trace->free_chunks = chunk;
}

static void add_block(struct brg_trace *trace) {
  struct brg_arena *arena = &trace->space->arena;
  struct brg_run run = brg_pages_take_blocks(&trace->space->pages, 1, BRG_EFFORT_RESERVE);
  if (!run.bytes) return;
  struct brg_block *block = brg_block_at(arena, run.offset);
  block->next = trace->chunk_blocks;
  trace->chunk_blocks = block;
  struct brg_chunk *chunks = (struct brg_chunk *)(void *)(arena->base + run.offset);
  for (size_t i = 0; i < BRG_BLOCK_PAGES; i++) push(trace, &chunks[i]);
}

struct brg_chunk *brg_chunk_take(struct brg_trace *trace) {
  brg_lock(&trace->space->lock);
  if (!trace->free_chunks) add_block(trace);
  struct brg_chunk *chunk = trace->free_chunks;
  if (chunk) trace->free_chunks = chunk->next;
  brg_unlock(&trace->space->lock);
  if (chunk) chunk->count = 0;
  return chunk;
}

void brg_chunk_give_back(struct brg_trace *trace, struct brg_chunk *chunk) {
  brg_lock(&trace->space->lock);
  push(trace, chunk);
  brg_unlock(&trace->space->lock);
}

void brg_chunk_postpone(struct brg_trace *trace, struct brg_chunk *chunk) {
  brg_lock(&trace->space->lock);
  chunk->next = trace->postponed_chunks;
  trace->postponed_chunks = chunk;
  brg_unlock(&trace->space->lock);
}

struct brg_chunk *brg_chunks_take_postponed(struct brg_trace *trace) {
  brg_lock(&trace->space->lock);
  struct brg_chunk *chunks = trace->postponed_chunks;
  trace->postponed_chunks = NULL;
  brg_unlock(&trace->space->lock);
  return chunks;
}

void brg_chunks_free(struct brg_trace *trace) {
  struct brg_space *space = trace->space;
  brg_lock(&space->lock);
  for (struct brg_block *block = trace->chunk_blocks; block; block = block->next)
    brg_pages_free(&space->pages, brg_block_offset(&space->arena, block), BRG_BLOCK_BYTES);
  trace->chunk_blocks = NULL;
  trace->free_chunks = NULL;
  brg_unlock(&space->lock);
}
