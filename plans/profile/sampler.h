/* Chooses which of a mutator's allocations are recorded.
 *
 * An allocation of n bytes is chosen with the probability n / interval, whatever came before, and
 * then stands for `interval` bytes; a larger one is always chosen. So every site's expected total
 * is its true total. For each size class the sampler draws how many cells will pass before the next
 * choice, and ends the run there, so that the inline path misses at just that cell. */
#pragma once

#include "plans/heap/world.h"
#include "plans/profile/profile.h"

struct brg_sampler {
  struct brg_lane *lane;
  uint64_t random;
  uint64_t unchosen[BRG_KINDS][BRG_SIZE_CLASSES]; /* bytes of cells, beyond the buffer's */
  struct brg_frames frames;
};

/* NULL if there is no memory. free() frees it, once it has left its lane. */
struct brg_sampler *brg_sampler_create(struct brg_profile *profile);
void brg_sampler_leave(struct brg_member *member);

/* Allocation's slow path, around brg_allocate. `caller` is the address that it returns to. */
brg_ref brg_sampler_allocate(struct brg_member *member, enum brg_kind kind, size_t bytes,
                             const void *caller);

/* For what does not come from a run. */
bool brg_sampler_chooses(struct brg_sampler *sampler, uint64_t bytes, uint64_t interval);

/* The change that a chosen allocation makes, at the calling thread's stack. It returns with the
 * lane locked. The site is NULL if the system refuses memory. */
struct brg_change brg_sampler_begin_record(struct brg_member *member, uint64_t bytes, bool off_heap,
                                           const void *caller);

/* Grows the tables, and frees what they have retired. Safepoint. */
void brg_sampler_keep_up(struct brg_member *member);
