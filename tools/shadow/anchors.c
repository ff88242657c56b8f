/* Objects held by handles, pins, ranges, stacks and a weak table. The binding visits none of them
 * as a plain root, so the audit finds any that the library loses or wrongly moves. */
#include <stdlib.h>
#include <ucontext.h>

#include "tools/shadow/model.h"

enum { COROUTINE_BYTES = 512 << 10 };

static void for_each_anchor(struct run *run, enum hold hold, void (*act)(brg_ref *, void *),
                            void *data) {
  for (struct actor *actor = run->actors; actor < run->actors + run->spec->mutators; actor++)
    for (struct anchor *anchor = actor->anchors; anchor < actor->anchors + ANCHORS; anchor++)
      if (anchor->hold == hold) act(&anchor->handle.object, data);
}

static void visit(brg_ref *slot, void *visitor) { brg_visit(visitor, slot); }

void shadow_visit_pinning_roots(void *vm, struct brg_visitor *visitor) {
  if (!shadow_has_failed(vm)) for_each_anchor(vm, HOLD_BY_PINNING_ROOT, visit, visitor);
}

static void sweep(brg_ref *slot, void *worker) { *slot = brg_survivor(worker, *slot); }

static void sweep_weak_table(struct brg_worker *worker, struct brg_packet *packet) {
  for_each_anchor(packet->words[0].pointer, HOLD_WEAKLY, sweep, worker);
}

bool shadow_declare_weak_table(struct run *run) {
  static const struct brg_packet_kind sweeping = {"sweep", sweep_weak_table};
  struct brg_bucket_spec spec = {"weak table", brg_heap_bucket(run->heap, BRG_BUCKET_FINALIZE),
                                 .start = {&sweeping, {{.pointer = run}}}};
  struct brg_error error;
  struct brg_bucket *bucket = brg_bucket_create(brg_heap_schedule(run->heap), &spec, &error);
  return (bucket && brg_bucket_wait_for(brg_heap_bucket(run->heap, BRG_BUCKET_RELEASE), bucket,
                                        &error) == BRG_OK) ||
         shadow_fail(run, "%s", error.message);
}

struct handle shadow_anchored(struct actor *actor, struct anchor *anchor) {
  struct handle *handle = &anchor->handle;
  if (anchor->hold == HOLD_BY_HANDLE) handle->object = *anchor->slot;
  if (anchor->hold == HOLD_WEAKLY && !brg_weak_read(actor->mutator, handle->object)) {
    shadow_note_cleared(actor, handle->node, anchor->since);
    *anchor = (struct anchor){0};
  }
  return *handle;
}

static void let_go(struct actor *actor, struct anchor *anchor) {
  if (anchor->hold == HOLD_BY_HANDLE) brg_handle_destroy(actor->mutator, anchor->slot);
  if (anchor->hold == HOLD_BY_PIN) brg_unpin(actor->mutator, anchor->pin);
  if (anchor->hold == HOLD_BY_RANGE || anchor->hold == HOLD_BY_AMBIGUOUS_WORD)
    brg_roots_remove(actor->mutator, anchor->range);
  *anchor = (struct anchor){0};
}

static uintptr_t point_into(struct actor *actor, struct handle handle) {
  return (uintptr_t)handle.object + below(actor, (uint32_t)shadow_bytes(handle.node->shape));
}

/* Returns false if the system refuses memory. */
static bool take_hold(struct actor *actor, struct anchor *anchor) {
  struct brg_mutator *mutator = actor->mutator;
  brg_ref *object = &anchor->handle.object;
  switch (anchor->hold) {
    case HOLD_BY_HANDLE: return (anchor->slot = brg_handle_create(mutator, *object));
    case HOLD_BY_PIN: return (anchor->pin = brg_pin(mutator, *object));
    case HOLD_BY_RANGE:
      return (anchor->range = brg_roots_add(mutator, object, 1, &brg_plain_slots));
    case HOLD_BY_AMBIGUOUS_WORD:
      anchor->word = point_into(actor, anchor->handle);
      return (anchor->range = brg_roots_add(mutator, &anchor->word, 1, &brg_ambiguous_words));
    default: return true;
  }
}

static void make_immortal(struct actor *actor) {
  struct shape shape = {FORM_RECORD, 1};
  struct handle handle = shadow_adopt(
      actor, brg_alloc_immortal(actor->mutator, BRG_SCANNED, shadow_bytes(shape)), shape);
  if (handle.node) actor->anchors[IMMORTAL_ANCHOR] = (struct anchor){HOLD_FOR_EVER, handle};
}

void shadow_change_anchor(struct actor *actor) {
  if (!actor->anchors[IMMORTAL_ANCHOR].hold) make_immortal(actor);
  struct anchor *anchor = &actor->anchors[below(actor, 1 + below(actor, IMMORTAL_ANCHOR))];
  struct handle handle =
      one_in(actor, 2) ? shadow_pick(actor) : shadow_new(actor, (struct shape){FORM_ARRAY, 2});
  let_go(actor, anchor);
  if (!handle.node) return;
  enum hold hold = (enum hold)(HOLD_WEAKLY + below(actor, HOLD_FOR_EVER - HOLD_WEAKLY));
  *anchor = (struct anchor){hold, handle, actor->run->audits};
  if (take_hold(actor, anchor)) return;
  *anchor = (struct anchor){0};
  shadow_fail(actor->run, "no memory for a root");
}

void shadow_use_anchor(struct actor *actor) {
  struct handle handle = shadow_anchored(actor, &actor->anchors[below(actor, ANCHORS)]);
  if (!shadow_check(actor, handle)) return;
  if (slots_of(handle))
    shadow_store(actor, handle, below(actor, slots_of(handle)), shadow_pick(actor), false);
  if (one_in(actor, 4)) shadow_keep(actor, handle);
}

void shadow_shed_anchors(struct actor *actor) {
  for (size_t i = 0; i < IMMORTAL_ANCHOR; i++)
    if (one_in(actor, 2)) let_go(actor, &actor->anchors[i]);
  struct handle immortal = actor->anchors[IMMORTAL_ANCHOR].handle;
  if (immortal.node) shadow_store(actor, immortal, 0, (struct handle){0}, false);
}

/* Only the library's reading of this frame keeps the object while `body` runs. */
static void hold_during(struct actor *actor, struct anchor *anchor, void (*body)(struct actor *)) {
  struct handle handle = shadow_new(actor, (struct shape){FORM_RECORD, 1, below(actor, 12000)});
  if (!handle.node) return;
  shadow_store(actor, handle, 0, shadow_pick(actor), true);
  uintptr_t word = point_into(actor, handle);
  *anchor = (struct anchor){HOLD_ON_STACK, handle};
  body(actor);
  __asm__ volatile("" : : "r"(word));
  shadow_check(actor, anchor->handle);
  *anchor = (struct anchor){0};
}

static _Thread_local struct actor *coroutine_actor;

static void coroutine_body(void) {
  struct actor *actor = coroutine_actor;
  hold_during(actor, &actor->anchors[COROUTINE_ANCHOR], shadow_make_list);
  brg_stack_switch(actor->mutator, NULL);
}

static void run_coroutine(struct actor *actor) {
  char *memory = malloc(COROUTINE_BYTES);
  struct brg_stack *stack = memory ? brg_stack_add(actor->mutator, memory, COROUTINE_BYTES) : NULL;
  ucontext_t caller, callee;
  if (stack && getcontext(&callee) == 0) {
    callee.uc_stack = (stack_t){.ss_sp = memory, .ss_size = COROUTINE_BYTES};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine_body, 0);
    coroutine_actor = actor;
    brg_stack_switch(actor->mutator, stack);
    swapcontext(&caller, &callee);
  }
  brg_stack_remove(actor->mutator, stack);
  free(memory);
}

void shadow_hold_on_stack(struct actor *actor) {
  if (actor->run->spec->allows & BRG_CONSERVATIVE_STACKS)
    hold_during(actor, &actor->anchors[STACK_ANCHOR],
                one_in(actor, 2) ? run_coroutine : shadow_make_list);
}
