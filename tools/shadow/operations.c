/* What a mutator does. To add an operation, write a function and give it a row in the table. */
#include <sched.h>

#include "tools/shadow/model.h"

/* Below 2^bits, with each length of number equally likely. */
static uint32_t of_any_scale(struct actor *actor, uint32_t bits) {
  return below(actor, 2U << below(actor, bits));
}

/* Low roots change often and high ones seldom, so lifetimes vary. */
static struct handle *root_to_overwrite(struct actor *actor) {
  return &actor->roots[below(actor, 1 + below(actor, 1 + below(actor, ROOTS)))];
}

struct handle shadow_pick(struct actor *actor) {
  struct handle here = actor->roots[below(actor, ROOTS)];
  if (!shadow_check(actor, here)) return (struct handle){0};
  for (uint32_t hops = below(actor, 6); hops > 0 && slots_of(here); hops--) {
    struct handle next = shadow_load(actor, here, below(actor, slots_of(here)));
    if (next.node) here = next;
  }
  return here;
}

static void store_anywhere(struct actor *actor, struct handle value) {
  struct handle holder = shadow_pick(actor);
  if (slots_of(holder)) shadow_store(actor, holder, below(actor, slots_of(holder)), value, false);
}

void shadow_keep(struct actor *actor, struct handle handle) {
  if (!handle.node) return;
  store_anywhere(actor, handle);
  if (one_in(actor, 8)) *root_to_overwrite(actor) = handle;
}

static struct shape small_shape(struct actor *actor) {
  enum form form = one_in(actor, 2) ? FORM_RECORD : (enum form)below(actor, FORMS);
  if (!one_in(actor, 4))
    return (struct shape){form, form == FORM_LEAF ? 0 : 2, actor->favourite_padding};
  return (struct shape){form, form == FORM_LEAF ? 0 : of_any_scale(actor, 5),
                        of_any_scale(actor, one_in(actor, 16) ? 13 : 7)};
}

static void make(struct actor *actor, struct shape shape) {
  struct handle fresh = shadow_new(actor, shape);
  for (uint32_t links = below(actor, 3); links > 0 && slots_of(fresh); links--)
    shadow_store(actor, fresh, below(actor, shape.slots), shadow_pick(actor), true);
  shadow_keep(actor, fresh);
}

static void make_small(struct actor *actor) { make(actor, small_shape(actor)); }

static void make_aligned(struct actor *actor) {
  struct shape shape = small_shape(actor);
  shape.alignment = 32U << below(actor, 1 + below(actor, 8));
  make(actor, shape);
}

/* Also the sizes on either side of the limit of small objects. */
static void make_large(struct actor *actor) {
  struct shape shape = small_shape(actor);
  shape.padding = BRG_MAX_SMALL_BYTES - 128 + of_any_scale(actor, 18);
  make(actor, shape);
}

/* Fills every so many slots of the held object with new objects. */
static void fill_held(struct actor *actor, uint32_t stride) {
  struct shape shape = {FORM_RECORD, 1, one_in(actor, 2) ? 0 : actor->favourite_padding % 128};
  for (uint32_t i = below(actor, stride); i < slots_of(actor->held); i += stride) {
    struct handle element = shadow_new(actor, shape);
    if (!element.node) return;
    shadow_store(actor, actor->held, i, element, false);
  }
}

/* A long record cannot be sliced, so its children overflow the mark stack. */
static void make_long(struct actor *actor) {
  enum form form = (enum form)(FORM_RECORD + below(actor, FORMS - FORM_RECORD));
  uint32_t slots = BRG_MAX_WHOLE_ARRAY - 64 + below(actor, one_in(actor, 2) ? 128 : 12000);
  actor->held = shadow_new(actor, (struct shape){form, slots, below(actor, 64)});
  fill_held(actor, one_in(actor, 2) ? 1 : 1 + below(actor, 200));
  actor->roots[below(actor, ROOTS)] = actor->held;
}

void shadow_make_list(struct actor *actor) {
  struct shape shape = {FORM_RECORD, 1, actor->favourite_padding};
  for (uint32_t length = of_any_scale(actor, 10); length > 0; length--) {
    struct handle head = shadow_new(actor, shape);
    if (!head.node) break;
    shadow_store(actor, head, 0, actor->held, true);
    actor->held = head;
    /* Leaves the list's blocks sparse. */
    for (uint32_t gap = below(actor, 4); gap > 0; gap--) shadow_litter(actor, shape);
  }
  shadow_keep(actor, actor->held);
}

static void refill(struct actor *actor) {
  actor->held = shadow_pick(actor);
  fill_held(actor, 1 + slots_of(actor->held) / 8);
}

static void litter(struct actor *actor) {
  struct shape shape = {one_in(actor, 2) ? FORM_LEAF : FORM_RECORD, 0, small_shape(actor).padding};
  for (uint32_t count = below(actor, 32); count > 0 && !actor->must_shed; count--)
    shadow_litter(actor, shape);
}

static void relink(struct actor *actor) { store_anywhere(actor, shadow_pick(actor)); }

static void cut(struct actor *actor) { store_anywhere(actor, (struct handle){0}); }

static void link_constant(struct actor *actor) { store_anywhere(actor, actor->run->constant); }

static void copy(struct actor *actor) {
  struct handle to = shadow_pick(actor);
  shadow_copy(actor, to, one_in(actor, 2) ? to : shadow_pick(actor));
}

static void reroot(struct actor *actor) {
  struct handle handle = shadow_pick(actor);
  if (shadow_check(actor, handle) && handle.node) *root_to_overwrite(actor) = handle;
}

static struct handle swap_shared(struct actor *actor, struct handle given) {
  struct handle *root = &actor->run->shared[below(actor, ROOTS)];
  pthread_mutex_lock(&actor->run->shared_lock);
  struct handle taken = *root;
  *root = given;
  pthread_mutex_unlock(&actor->run->shared_lock);
  return taken;
}

static void share(struct actor *actor) {
  shadow_keep(actor, swap_shared(actor, shadow_pick(actor)));
}

static void change_favourite(struct actor *actor) {
  actor->favourite_padding = of_any_scale(actor, 9);
}

static void poll(struct actor *actor) { brg_poll(actor->mutator); }

static void block(struct actor *actor) {
  uint32_t depth = 1 + below(actor, 2);
  for (uint32_t i = 0; i < depth; i++) brg_blocking_begin(actor->mutator);
  if (one_in(actor, 32)) sched_yield();
  for (uint32_t i = 0; i < depth; i++) brg_blocking_end(actor->mutator);
}

static void collect(struct actor *actor) { brg_collect(actor->mutator); }

static void reattach(struct actor *actor) {
  for (size_t i = 0; i < ROOTS; i++) swap_shared(actor, actor->roots[i]);
  shadow_detach(actor);
  if (!shadow_attach(actor)) return;
  for (size_t i = 0; i < ROOTS; i++) actor->roots[i] = swap_shared(actor, (struct handle){0});
}

static const struct operation {
  uint32_t weight;
  void (*run)(struct actor *actor);
} operations[] = {
    {6000, make_small},
    {100, make_large},
    {16, make_long},
    {60, shadow_make_list},
    {400, refill},
    {6000, litter},
    {3000, relink},
    {300, cut},
    {600, reroot},
    {600, share},
    {600, poll},
    {200, block},
    {10, change_favourite},
    {1, collect},
    {2, reattach},
    {100, make_aligned},
    {50, link_constant},
    {300, copy},
    {10, shadow_make_ephemeron_chain},
    {150, shadow_add_finalizer},
    {30, shadow_add_ordered_finalizer},
    {100, shadow_run_finalizers},
    {1000, shadow_compare_hash},
    {200, shadow_change_anchor},
    {300, shadow_use_anchor},
    {10, shadow_hold_on_stack},
    {1, shadow_walk},
    {6, shadow_disable},
    {6, shadow_ramp},
    {1, shadow_fork},
};

static void shed(struct actor *actor) {
  for (size_t i = 0; i < ROOTS; i++) {
    if (one_in(actor, 2)) actor->roots[i] = (struct handle){0};
    swap_shared(actor, (struct handle){0});
  }
  shadow_shed_anchors(actor);
  actor->must_shed = false;
}

void shadow_step(struct actor *actor) {
  uint32_t total = 0;
  for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) total += operations[i].weight;
  const struct operation *operation = operations;
  for (uint32_t ticket = below(actor, total); ticket >= operation->weight; operation++)
    ticket -= operation->weight;
  operation->run(actor);
  if (!actor->mutator) return;
  actor->held = (struct handle){0};
  if (actor->must_shed) shed(actor);
}
