/* A run's life: its binding, heap and threads. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tools/shadow/model.h"

bool shadow_fail(struct run *run, const char *format, ...) {
  if (atomic_exchange_explicit(&run->failed, true, memory_order_relaxed)) return false;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(run->result->failure, sizeof run->result->failure, format, arguments);
  va_end(arguments);
  return false;
}

static void global_roots(void *vm, struct brg_visitor *visitor) {
  struct run *run = vm;
  if (shadow_has_failed(run)) return; /* tracing a broken heap could crash before the report */
  for (size_t i = 0; i < ROOTS; i++) brg_visit(visitor, &run->shared[i].object);
}

static void thread_roots(void *thread, struct brg_visitor *visitor) {
  struct actor *actor = thread;
  if (shadow_has_failed(actor->run)) return;
  for (size_t i = 0; i < ROOTS; i++) brg_visit(visitor, &actor->roots[i].object);
  brg_visit(visitor, &actor->held.object);
}

static void before_trace(struct brg_mutator *requester) {
  shadow_audit(brg_mutator_thread(requester));
}

bool shadow_attach(struct actor *actor) {
  struct brg_error error;
  actor->mutator = brg_attach(actor->run->heap, actor, &error);
  return actor->mutator || shadow_fail(actor->run, "%s", error.message);
}

void shadow_detach(struct actor *actor) {
  memset(actor->roots, 0, sizeof actor->roots);
  brg_detach(actor->mutator);
  actor->mutator = NULL;
}

static void take_steps(struct actor *actor) {
  const struct shadow_spec *spec = actor->run->spec;
  for (uint64_t step = 0; step < spec->steps / spec->mutators; step++)
    if (!shadow_has_failed(actor->run)) shadow_step(actor);
}

static void *act(void *argument) {
  struct actor *actor = argument;
  if (shadow_attach(actor)) take_steps(actor);
  /* While it is attached, so that no audit is reading them. */
  if (actor->mutator) memset(actor->roots, 0, sizeof actor->roots);
  /* The others are detached as they exit. */
  if (actor->mutator && one_in(actor, 2)) shadow_detach(actor);
  return NULL;
}

/* With nothing else going on, a collection must keep exactly what is strongly reachable. */
static void check_the_end(struct actor *actor) {
  struct run *run = actor->run;
  run->ending = true;
  do brg_collect(actor->mutator);
  while (!shadow_has_failed(run) && brg_run_finalizers(actor->mutator) > 0);
  shadow_audit(actor);
  struct brg_stats stats = brg_heap_stats(run->heap);
  if (stats.collections == 0 || (run->spec->allows & BRG_CONSERVATIVE_STACKS)) return;
  if (run->kept_objects != run->strong_objects)
    shadow_fail(run, "%" PRIu64 " dead objects are still referred to weakly, or not finalized",
                run->kept_objects - run->strong_objects);
  if (stats.live_objects != run->strong_objects)
    shadow_fail(run, "a full collection kept %" PRIu64 " objects, but %" PRIu64 " are reachable",
                stats.live_objects, run->strong_objects);
}

/* The calling thread is the first actor. */
static void play(struct run *run) {
  struct actor *first = run->actors, *started = first + 1;
  if (!shadow_declare_weak_table(run) || !shadow_attach(first)) return;
  _Alignas(BRG_GRANULE) struct brg_object constant;
  if (run->spec->allows & BRG_EXTERNAL_REFS)
    run->constant = shadow_adopt(first, &constant, (struct shape){FORM_LEAF});
  if (run->constant.node) run->constant.node->constant = true;
  while (started < first + run->spec->mutators && !shadow_has_failed(run)) {
    int error = pthread_create(&started->thread, NULL, act, started);
    if (error)
      shadow_fail(run, "cannot start a thread: %s", strerror(error));
    else
      started++;
  }
  take_steps(first);
  if (first->mutator) brg_blocking_begin(first->mutator);
  while (--started > first) pthread_join(started->thread, NULL);
  if (!first->mutator) return;
  brg_blocking_end(first->mutator);
  check_the_end(first);
  shadow_detach(first);
}

static void set_up(struct run *run) {
  for (size_t i = 0; i < LOCKS; i++) pthread_mutex_init(&run->node_locks[i], NULL);
  for (size_t i = 0; i < SHADOW_MAX_MUTATORS; i++)
    run->actors[i] = (struct actor){
        .run = run, .random = run->spec->seed + i * UINT64_C(0x9e3779b97f4a7c15), .next_id = i};
}

static void tear_down(struct run *run) {
  run->result->stats = brg_heap_stats(run->heap);
  brg_heap_destroy(run->heap);
  for (size_t i = 0; i < LOCKS; i++) pthread_mutex_destroy(&run->node_locks[i]);
  pthread_mutex_destroy(&run->shared_lock);
  for (struct actor *actor = run->actors; actor < run->actors + SHADOW_MAX_MUTATORS; actor++) {
    run->result->objects_checked += actor->objects_checked;
    run->result->failed_allocations += actor->failed_allocations;
    run->result->weak_cleared += actor->weak_cleared;
    run->result->finalized += actor->finalized;
    for (struct node *node; (node = actor->nodes); shadow_free_node(node))
      actor->nodes = node->next;
  }
}

bool shadow_run(const struct shadow_spec *spec, struct shadow_result *result) {
  *result = (struct shadow_result){0};
  struct run run = {.spec = spec, .result = result, .shared_lock = PTHREAD_MUTEX_INITIALIZER};
  if (spec->mutators < 1 || spec->mutators > SHADOW_MAX_MUTATORS)
    return shadow_fail(&run, "there must be 1 to %d mutators, not %u", SHADOW_MAX_MUTATORS,
                       spec->mutators);
  struct brg_binding binding = {.allows = spec->allows,
                                .global_roots = global_roots,
                                .thread_roots = thread_roots,
                                .pinning_roots = shadow_visit_pinning_roots,
                                .before_trace = before_trace};
  shadow_describe_objects(&binding, spec->indirect_loop);
  struct brg_error error;
  run.heap = brg_heap_create(
      &(struct brg_heap_spec){
          .binding = &binding, .vm = &run, .options = spec->options, .pool = spec->pool},
      &error);
  if (!run.heap) return shadow_fail(&run, "%s", error.message);
  set_up(&run);
  play(&run);
  tear_down(&run);
  return !shadow_has_failed(&run);
}
