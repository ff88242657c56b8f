/* A heap's life. */
#include "plans/heap/heap.h"

#include <brigade/tracing.h>
#include <stdlib.h>

#include "plans/heap/bounds.h"
#include "plans/heap/buckets.h"
#include "plans/heap/fork.h"
#include "plans/heap/mutator.h"
#include "plans/heap/profiling.h"
#include "plans/plans.h"
#include "plans/profile/profile.h"
#include "plans/trace/marker.h"
#include "scheduler/pool.h"

static enum brg_status adopt_binding(struct brg_heap *heap, const struct brg_heap_spec *spec,
                                     struct brg_error *error) {
  if (!spec->binding || !spec->binding->scan)
    return brg_fail(error, BRG_INVALID, "the binding has no scan function");
  if (spec->binding->interrupt && (spec->binding->allows & BRG_BARRIER))
    return brg_fail(error, BRG_INVALID,
                    "a binding that interrupts its threads cannot allow BRG_BARRIER");
  heap->binding = *spec->binding;
  if (!heap->binding.trace_loop) heap->binding.trace_loop = brg_trace_loop_indirect;
  heap->vm = spec->vm;
  heap->trace.binding = &heap->binding;
  heap->trace.space = &heap->space;
  return BRG_OK;
}

static enum brg_status choose_plan(struct brg_heap *heap, const struct brg_plan *own,
                                   struct brg_error *error) {
  struct brg_options *options = &heap->options;
  unsigned allows = heap->binding.allows;
  if (!options->plan && !own && options->pause_goal_ns && !(allows & BRG_BARRIER))
    return brg_fail(
        error, BRG_INVALID,
        "option pause-goal: it needs a binding that allows a write barrier (BRG_BARRIER)");
  if (!options->plan) options->plan = own ? own : brg_plan_choose(allows, options->pause_goal_ns);
  const struct brg_plan *plan = options->plan;
  if (brg_plan_check(plan, allows, error)) return error->status;
  if (options->move_everything && !(allows & BRG_MOVING))
    return brg_fail(error, BRG_INVALID,
                    "option move-everything: it needs a binding that allows moving (BRG_MOVING)");
  heap->may_move =
      (allows & BRG_MOVING) &&
      (plan->evacuate || plan->nursery == BRG_COPYING_NURSERY || options->move_everything);
  heap->space.arms_cards = plan->nursery != BRG_NO_NURSERY;
  heap->space.lists_new = allows & BRG_AMBIGUOUS_SLOTS;
  heap->space.poisons = options->move_everything;
  heap->space.arena.has_lines = plan->layout == BRG_LINES;
  return BRG_OK;
}

static void start_pacer(struct brg_heap *heap) {
  const struct brg_plan *plan = heap->options.plan;
  brg_pacer_init(
      &heap->pacer,
      (struct brg_pacer_config){
          .min_bytes = brg_pages_room_in(&heap->space.pages, heap->options.heap_min),
          .max_bytes = heap->max_object_bytes,
          .soft_max_bytes = heap->options.heap_soft_max
                                ? brg_pages_room_in(&heap->space.pages, heap->options.heap_soft_max)
                                : 0,
          .overhead_percent = heap->options.space_overhead,
          .retained = 1 - (double)heap->options.shrink_step / 100,
          .copy_reserve = plan->copy_reserve,
          /* Where nothing can move, only whole free blocks can feed a size class that grows. */
          .free_reserve = heap->may_move && !plan->concurrent ? 0 : 0.125,
          .has_nursery = plan->nursery && !heap->options.move_everything,
          /* Only those show a missing barrier, and in a small heap none would pay. */
          .fixed_nurseries = heap->options.collect_every ? 7 : 0,
      });
}

static enum brg_status start_scheduler(struct brg_heap *heap, struct brg_pool *shared,
                                       struct brg_error *error) {
  heap->owns_pool = !shared;
  struct brg_pool_spec spec = {.workers = (unsigned)heap->options.workers,
                               .policy = heap->options.policy.policy,
                               .parameters = heap->options.policy.parameters};
  heap->pool = shared ? shared : brg_pool_create(&spec, error);
  if (!heap->pool) return error->status;
  heap->options.workers = brg_pool_workers(heap->pool);
  heap->options.policy = heap->pool->choice;
  heap->schedule = brg_schedule_create(
      heap->pool, &(struct brg_schedule_spec){.owner = heap, .runs_in_pauses = true}, error);
  if (!heap->schedule) return error->status;
  brg_world_init(&heap->world, heap->schedule);
  heap->world.stall_warning_ns = heap->options.stall_warning_ns;
  heap->world.interrupt = heap->binding.interrupt;

  return brg_buckets_declare(heap, error) ? error->status : brg_cycle_declare(heap, error);
}

static enum brg_status reserve_space(struct brg_heap *heap, struct brg_error *error) {
  const struct brg_plan *plan = heap->options.plan;
  heap->space.arena.has_second_marks =
      heap->options.workers == 2 && !plan->concurrent && plan->evacuate != brg_evacuate_everything;
  if (brg_bounds_reserve(heap, error)) return error->status;
  heap->world.orders = (struct brg_orders){.barrier_span = heap->space.arena.span};
  return BRG_OK;
}

static enum brg_status build(struct brg_heap *heap, const struct brg_heap_spec *spec,
                             struct brg_error *error) {
  brg_root_ranges_init(&heap->ranges);
  if (adopt_binding(heap, spec, error) || brg_options_read(&heap->options, spec, error) ||
      choose_plan(heap, spec->plan, error) || start_scheduler(heap, spec->pool, error) ||
      brg_markers_create(&heap->trace, (unsigned)heap->options.workers, error) ||
      reserve_space(heap, error) || brg_profiling_start(heap, error))
    return error->status;
  start_pacer(heap);
  if (heap->options.trace) brg_tracing_enable();
  return brg_fork_watch(heap, error);
}

struct brg_heap *brg_heap_create_for_abi(unsigned abi, const struct brg_heap_spec *spec,
                                         struct brg_error *error) {
  struct brg_error unreported;
  if (!error) error = &unreported;
  if (abi != BRG_ABI) {
    brg_fail(error, BRG_INVALID,
             "the program was compiled for Brigade's ABI %u, but this library (%s) has ABI %d", abi,
             BRG_VERSION, BRG_ABI);
    return NULL;
  }
  struct brg_heap *heap = brg_allocate_lines(1, sizeof *heap, error);
  if (!heap || build(heap, spec, error) == BRG_OK) return heap;
  brg_heap_destroy(heap);
  return NULL;
}

void brg_heap_destroy(struct brg_heap *heap) {
  if (!heap) return;
  struct brg_member *own = brg_own_member(heap);
  if (own) brg_detach(&own->mutator);
  brg_fork_forget(heap);
  /* A thread that has just detached may still be on its way out of the lock. */
  brg_lock(&heap->world.lock);
  BRG_CHECK("heap.destroyed-with-no-other-thread-attached",
            brg_load_relaxed(&heap->world.count) == 0);
  brg_unlock(&heap->world.lock);
  brg_schedule_destroy(heap->cycle.schedule);
  brg_schedule_destroy(heap->schedule);
  brg_profile_finish(heap->profile);
  brg_markers_destroy(&heap->trace);
  if (heap->owns_pool) brg_pool_destroy(heap->pool);
  brg_arena_unmap(&heap->space.arena);
  brg_handles_destroy(&heap->handles);
  brg_handles_destroy(&heap->pins);
  brg_root_ranges_destroy(&heap->ranges);
  brg_records_destroy(&heap->finalizers.records);
  brg_hashes_destroy(&heap->hashes);
  free(heap);
}

struct brg_range brg_heap_addresses(const struct brg_heap *heap) {
  uintptr_t base = (uintptr_t)heap->space.arena.base;
  return (struct brg_range){base, base + heap->space.arena.span};
}

void *brg_heap_vm(const struct brg_heap *heap) { return heap->vm; }

struct brg_schedule *brg_heap_schedule(struct brg_heap *heap) { return heap->schedule; }

struct brg_bucket *brg_heap_bucket(struct brg_heap *heap, enum brg_heap_bucket which) {
  return (unsigned)which < BRG_HEAP_BUCKETS ? heap->buckets[which] : NULL;
}

enum brg_status brg_heap_option(const struct brg_heap *heap, const char *name,
                                struct brg_option_value *value, struct brg_error *error) {
  return brg_options_print(&heap->options, name, value, error);
}

struct brg_stats brg_heap_stats(struct brg_heap *heap) {
  brg_lock(&heap->space.lock);
  struct brg_stats stats = heap->stats;
  stats.external_bytes = heap->pacer.external;
  stats.heap_bytes = brg_pages_footprint(&heap->space.pages);
  brg_unlock(&heap->space.lock);
  return stats;
}
