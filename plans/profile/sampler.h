/* Chooses which of a mutator's allocations are recorded.
 *
 * An allocation of n bytes is chosen with the probability n / interval, whatever came before, and
 * then stands for `interval` bytes; a larger one is always chosen. So every site's expected total
 * is its true total. For each size class the sampler draws how many cells will pass before the next
 * choice, and ends the run there, so that the inline path misses at just that cell. */
#pragma once

#include <brigade/mutator.h>

#include "plans/profile/profile.h"

struct brg_sampler {
  struct brg_profile *profile;
  const struct brg_binding *binding;
  void *thread;
  struct brg_lane *lane;
  uint64_t random;
  uint64_t unchosen[BRG_KINDS][BRG_SIZE_CLASSES]; /* bytes of cells, beyond the buffer's */
  struct brg_frames frames;
};

/* NULL if there is no memory. free() frees it, once it has left its lane. */
struct brg_sampler *brg_sampler_create(struct brg_profile *profile,
                                       const struct brg_binding *binding, void *thread);
void brg_sampler_leave(struct brg_sampler *sampler);

/* Whether the buffer is empty, and no cell of the run that refills it can be chosen. */
static inline bool brg_sampler_passes_run(const struct brg_sampler *sampler,
                                          const struct brg_buffer *buffer, enum brg_kind kind,
                                          struct brg_size_class size) {
  return sampler->unchosen[kind][size.index] > BRG_BLOCK_BYTES && buffer->limit &&
         buffer->cursor == buffer->limit;
}

/* Decides on the next cell, before any safepoint. A run that is taken for it must then end within
 * `*run_limit` bytes. */
bool brg_sampler_chooses_cell(struct brg_sampler *sampler, const struct brg_buffer *buffer,
                              enum brg_kind kind, struct brg_size_class size, size_t *run_limit);

/* Counts the cells that the inline path will take, or that were passed, from `first` to the end of
 * the buffer. */
static inline void brg_sampler_count_run(struct brg_sampler *sampler,
                                         const struct brg_buffer *buffer, enum brg_kind kind,
                                         struct brg_size_class size, const void *first) {
  sampler->unchosen[kind][size.index] -= (uint64_t)(buffer->limit - (const char *)first);
}

/* For what does not come from a run. */
bool brg_sampler_chooses(struct brg_sampler *sampler, uint64_t bytes);

/* Records a chosen object, whose cell has `bytes`. `floating` is as in struct brg_sampled. The
 * stack is taken from the return address `caller` outwards. */
void brg_sampler_record(struct brg_sampler *sampler, brg_ref object, uint64_t bytes, bool floating,
                        const void *caller);

/* The change that a chosen allocation makes, at the calling thread's stack. It returns with the
 * lane locked. The site is NULL if the system refuses memory. */
struct brg_change brg_sampler_begin_record(struct brg_sampler *sampler, uint64_t bytes,
                                           bool off_heap, const void *caller);
