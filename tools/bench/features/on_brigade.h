/* The features on Brigade, with conservative stacks, moving and a barrier. */
#pragma once

#include <brigade/brigade.h>
#include <string.h>

#include "../program.h"

#define HAS_EPHEMERONS_PINS_AND_HASHES

typedef struct brg_object {
  uint32_t count, is_weak; /* of `slots`; or of ephemerons in their place */
  brg_ref slots[];
} object;

static struct brg_heap *heap;
static struct brg_mutator *mutator;

static inline void scan(brg_ref ref, struct brg_visitor *visitor) {
  if (ref->is_weak)
    brg_visit_elements(visitor, ref->slots, ref->count, &brg_ephemerons);
  else
    brg_visit_array(visitor, ref->slots, ref->count);
}

#define BRG_SCAN scan
#define BRG_TRACE_LOOP trace_loop
#include <brigade/trace_loop.h>

static inline void *required(void *result) {
  if (!result) fputs("out of memory\n", stderr), exit(3);
  return result;
}

static void create_heap(size_t most_bytes, size_t least_bytes) {
  static const struct brg_binding binding = {
      .allows = BRG_MOVING | BRG_BARRIER | BRG_CONSERVATIVE_STACKS,
      .scan = scan,
      .trace_loop = trace_loop};
  char options[96];
  (void)snprintf(options, sizeof options, "workers=2,heap-max=%zu,heap-min=%zu", most_bytes,
                 least_bytes);
  struct brg_error error;
  heap = brg_heap_create(&(struct brg_heap_spec){.binding = &binding, .options = options}, &error);
  if (!heap) fprintf(stderr, "%s\n", error.message), exit(2);
}

static void attach(void) { mutator = required(brg_attach(heap, NULL, NULL)); }
static void collect(void) { brg_collect(mutator); }

static inline object *new_object(size_t count) {
  object *made = required(brg_alloc(mutator, sizeof *made + count * sizeof(brg_ref)));
  made->count = (uint32_t)count;
  return made;
}

static inline void store(object *holder, size_t index, object *value) {
  brg_store(mutator, holder, &holder->slots[index], value);
}

static inline void copy_slots(object *to, const object *from) {
  brg_copy_slots(mutator, to, to->slots, from->slots, from->count);
}

static object *new_weak_table(size_t count) {
  object *table =
      required(brg_alloc(mutator, sizeof *table + count * sizeof(struct brg_ephemeron)));
  *table = (object){(uint32_t)count, true};
  return table;
}

static inline struct brg_ephemeron *entry(object *table, size_t index) {
  return (struct brg_ephemeron *)(void *)table->slots + index;
}

static inline void set_ephemeron(object *table, size_t index, object *key, object *value) {
  brg_ephemeron_set(mutator, table, entry(table, index), key, value);
}

static inline void set_weak(object *table, size_t index, object *key) {
  set_ephemeron(table, index, key, NULL);
}
static inline object *get_weak(object *table, size_t index) {
  return brg_ephemeron_key(mutator, entry(table, index));
}

static void count_one(struct brg_mutator *runner, brg_ref ref, void *counter) {
  (void)runner, (void)ref;
  ++*(size_t *)counter;
}

static inline void count_when_dead(object *ref, size_t *counter) {
  if (brg_finalize(mutator, ref, (struct brg_finalizer){count_one, counter})) required(NULL);
}

static void run_finalizers(void) { brg_run_finalizers(mutator); }

static inline object **new_handle(object *ref) { return required(brg_handle_create(mutator, ref)); }
static inline void free_handle(object **handle) { brg_handle_destroy(mutator, handle); }

static void add_range(object **first, size_t count) {
  required(brg_roots_add(mutator, first, count, &brg_plain_slots));
}

typedef struct brg_stack *stack_name;
static stack_name add_stack(char *low, size_t bytes) {
  return required(brg_stack_add(mutator, low, bytes));
}
static void enter_stack(stack_name stack) { brg_stack_switch(mutator, stack); }

static void leave_stack(stack_name stack) {
  (void)stack;
  brg_stack_switch(mutator, NULL);
}

static void count_object(brg_ref ref, size_t bytes, enum brg_kind kind, void *counter) {
  (void)ref, (void)bytes, (void)kind;
  ++*(size_t *)counter;
}

static size_t collect_and_count(void) {
  size_t count = 0;
  brg_walk_heap(mutator, count_object, &count);
  return count;
}

typedef struct brg_pin *pin_name;
static inline pin_name pin(object *ref) { return required(brg_pin(mutator, ref)); }
static inline void unpin(pin_name name) { brg_unpin(mutator, name); }
static inline uint64_t identity_hash(object *ref) { return brg_identity_hash(mutator, ref); }
