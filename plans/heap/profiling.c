#include "plans/heap/profiling.h"

#include <stdlib.h>

#include "plans/heap/buckets.h"
#include "plans/profile/upkeep.h"

enum brg_status brg_profiling_start(struct brg_heap *heap, struct brg_error *error) {
  const struct brg_options *options = &heap->options;
  if (!options->profile.text[0]) return BRG_OK;
  struct brg_profile_spec spec = {
      .path = options->profile.text,
      .plan = options->plan->name,
      .interval = options->profile_exact ? 1 : options->profile_interval,
      .freeable = heap->space.lists_new ? &heap->space.arena : NULL,
  };
  heap->profile = brg_profile_start(&spec, error);
  if (!heap->profile) return error->status;
  struct brg_bucket_spec sweep = brg_profile_sweep_spec(heap->profile);
  return brg_buckets_insert(heap, BRG_BUCKET_FINALIZE, sweep, error) ? BRG_OK : error->status;
}

void brg_profiling_keep_up(struct brg_member *member) {
  if (!brg_upkeep_is_due(member->heap->profile)) return;
  brg_blocking_begin(&member->mutator);
  brg_upkeep_run(member->heap->profile);
  brg_blocking_end(&member->mutator);
}

void brg_profiling_sample_block(struct brg_member *member, const void *address, size_t bytes,
                                const void *caller) {
  if (!brg_sampler_chooses(member->sampler, bytes)) return;
  brg_blocking_begin(&member->mutator);
  brg_upkeep_run(member->heap->profile);
  struct brg_sampled_block *block = address ? malloc(sizeof *block) : NULL;
  brg_blocking_end(&member->mutator);
  brg_blocks_record(member->sampler, block, address, bytes, caller);
}

void brg_profiling_report_exhaustion(struct brg_member *member) {
  struct brg_heap *heap = member->heap;
  /* Failures with no collection between them have nothing new to tell. The swap orders nothing. */
  uint64_t now = brg_heap_stats(heap).collections + 1;
  if (brg_swap_acq_rel(&heap->profile->exhausted_at, now) == now) return;
  brg_blocking_begin(&member->mutator);
  brg_profile_report(heap->profile, "out of memory");
  brg_blocking_end(&member->mutator);
}
