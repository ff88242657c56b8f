/* A mutator's life, beyond <brigade/mutator.h>. */
#pragma once

#include "plans/heap/heap.h"

/* Threads' exits are watched only while the process has a heap. It takes one of the process's few
 * keys, which must be given back before the library is unloaded. */
bool brg_exits_watch(void);
void brg_exits_forget(void);

/* The calling thread's mutator at this heap, or NULL. */
struct brg_member *brg_own_member(const struct brg_heap *heap);

/* A safepoint at every heap where the calling thread is running. */
void brg_poll_own_members(void);

/* As brg_nap, in a blocking region. */
void brg_mutator_nap(struct brg_mutator *mutator);

/* Hands back what a mutator holds. It is running, or else the world is stopped. */
void brg_member_wind_up(struct brg_member *member);
void brg_member_free(struct brg_member *member);
