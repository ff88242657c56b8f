/* Operations on the heap as a whole: walking, disabling, ramp-ups and fork. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/shadow/model.h"

enum { CHILD_STEPS = 300 };

struct walk {
  struct actor *actor;
  uintptr_t end; /* of the last object */
  size_t roots_met;
};

static void meet(brg_ref object, size_t bytes, enum brg_kind kind, void *data) {
  struct walk *walk = data;
  struct actor *actor = walk->actor;
  if ((uintptr_t)object < walk->end)
    shadow_fail(actor->run, "a walk met %p inside the object before it", (void *)object);
  walk->end = (uintptr_t)object + bytes;
  for (const struct handle *root = actor->roots; root < actor->roots + ROOTS; root++)
    walk->roots_met += root->object == object && bytes >= shadow_bytes(root->node->shape) &&
                       (kind == BRG_LEAF) == (root->node->shape.form == FORM_LEAF);
}

void shadow_walk(struct actor *actor) {
  struct walk walk = {actor};
  brg_walk_heap(actor->mutator, meet, &walk);
  size_t roots = 0;
  for (size_t i = 0; i < ROOTS; i++)
    roots += actor->roots[i].node && !actor->roots[i].node->constant;
  if (walk.roots_met != roots)
    shadow_fail(actor->run, "a walk met %zu of a thread's %zu roots", walk.roots_met, roots);
}

void shadow_disable(struct actor *actor) {
  brg_disable_collection(actor->mutator);
  uint64_t before = brg_heap_stats(actor->run->heap).collections;
  shadow_make_list(actor);
  if (one_in(actor, 8)) shadow_walk(actor);
  if (brg_heap_stats(actor->run->heap).collections != before)
    shadow_fail(actor->run, "a collection ran while it was disabled");
  brg_enable_collection(actor->mutator);
}

void shadow_ramp(struct actor *actor) {
  struct brg_ramp ramp = brg_ramp_up_begin(actor->mutator);
  shadow_make_list(actor);
  struct brg_work work = brg_ramp_up_end(actor->mutator, ramp);
  if (one_in(actor, 2)) brg_ramp_down(actor->run->heap, work);
}

/* The other threads are gone, and with them their own roots. */
static _Noreturn void carry_on_alone(struct actor *survivor) {
  struct run *run = survivor->run;
  for (struct actor *actor = run->actors; actor < run->actors + run->spec->mutators; actor++) {
    if (actor == survivor) continue;
    memset(actor->roots, 0, sizeof actor->roots);
    actor->held = (struct handle){0};
    actor->anchors[STACK_ANCHOR] = actor->anchors[COROUTINE_ANCHOR] = (struct anchor){0};
  }
  for (int step = 0; step < CHILD_STEPS && !shadow_has_failed(run); step++) shadow_step(survivor);
  if (survivor->mutator) {
    brg_collect(survivor->mutator);
    shadow_audit(survivor);
  }
  if (shadow_has_failed(run)) fprintf(stderr, "in a child: %s\n", run->result->failure);
  _exit(shadow_has_failed(run));
}

void shadow_fork(struct actor *actor) {
  /* A sanitizer's runtime does not survive a fork among threads. */
  if (!actor->run->spec->forks || SHADOW_SANITIZED) return;
  pid_t child = fork();
  if (child == 0) carry_on_alone(actor);
  if (child < 0) return;
  int status = 0;
  brg_blocking_begin(actor->mutator);
  waitpid(child, &status, 0);
  brg_blocking_end(actor->mutator);
  if (status != 0) shadow_fail(actor->run, "a forked child ended with the status %d", status);
}
