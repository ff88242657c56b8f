/* Pages that carry parts of mark stacks between packets. They are the heap's own free pages, so
 * they count towards its limit, which keeps some in reserve for them. */
#pragma once

#include "plans/trace/trace.h"

enum { BRG_CHUNK_OBJECTS = BRG_PAGE_BYTES / sizeof(brg_ref) - 2 };

struct brg_chunk {
  struct brg_chunk *next; /* while free or postponed */
  size_t count;
  brg_ref objects[BRG_CHUNK_OBJECTS];
};

/* An empty one, or NULL if the heap has no page to spare. */
struct brg_chunk *brg_chunk_take(struct brg_trace *trace);
void brg_chunk_give_back(struct brg_trace *trace, struct brg_chunk *chunk);

/* Keeps a chunk for the background; takes all those kept, as a list. */
void brg_chunk_postpone(struct brg_trace *trace, struct brg_chunk *chunk);
struct brg_chunk *brg_chunks_take_postponed(struct brg_trace *trace);

/* When the trace has ended. */
void brg_chunks_free(struct brg_trace *trace);
