/* The features on Boehm, each by its most direct call. */
#pragma once

#define GC_THREADS
#include <gc.h>
#include <gc/gc_mark.h>
#include <string.h>

#include "../program.h"

typedef struct object {
  uint32_t count;
  struct object *slots[];
} object;

static inline void *required(void *result) {
  if (!result) fputs("out of memory\n", stderr), exit(3);
  return result;
}

static void create_heap(size_t most_bytes, size_t least_bytes) {
  GC_set_all_interior_pointers(0);
  GC_set_markers_count(2);
  GC_set_handle_fork(1);
  GC_set_finalize_on_demand(1);
  GC_INIT();
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_set_max_heap_size(most_bytes);
  if (!least_bytes) return;
  GC_expand_hp(least_bytes);
  GC_start_mark_threads();
}

static void attach(void) {} /* GC_INIT has done so */
static void collect(void) { GC_gcollect(); }

static inline object *new_object(size_t count) {
  object *made = required(GC_malloc(sizeof *made + count * sizeof(object *)));
  made->count = (uint32_t)count;
  return made;
}

static inline void store(object *holder, size_t index, object *value) {
  holder->slots[index] = value;
}

static inline void copy_slots(object *to, const object *from) {
  memmove(to->slots, from->slots, from->count * sizeof(object *));
}

static object *new_weak_table(size_t count) {
  return required(GC_malloc_atomic(sizeof(object) + count * sizeof(object *)));
}

static inline void set_weak(object *table, size_t index, object *key) {
  table->slots[index] = key;
  GC_general_register_disappearing_link((void **)&table->slots[index], key);
}

static inline object *get_weak(object *table, size_t index) { return table->slots[index]; }

static void count_one(void *ref, void *counter) {
  (void)ref;
  ++*(size_t *)counter;
}

static inline void count_when_dead(object *ref, size_t *counter) {
  GC_register_finalizer_no_order(ref, count_one, counter, NULL, NULL);
}

static void run_finalizers(void) { GC_invoke_finalizers(); }

static inline object **new_handle(object *ref) {
  object **handle = required(GC_malloc_uncollectable(sizeof(object *)));
  *handle = ref;
  return handle;
}

static inline void free_handle(object **handle) { GC_free(handle); }
static void add_range(object **first, size_t count) { GC_add_roots(first, first + count); }

/* A stack is named by its upper end. The part that it has used becomes a root range. */
typedef char *stack_name;
static stack_name add_stack(char *low, size_t bytes) { return low + bytes; }
static void enter_stack(stack_name stack) { (void)stack; }

__attribute__((noinline)) static void leave_stack(stack_name stack) {
  GC_add_roots(__builtin_frame_address(0), stack);
}

static void count_object(void *ref, size_t bytes, void *counter) {
  (void)ref, (void)bytes;
  ++*(size_t *)counter;
}

static size_t collect_and_count(void) {
  size_t count = 0;
  GC_gcollect();
  GC_alloc_lock();
  GC_enumerate_reachable_objects_inner(count_object, &count);
  GC_alloc_unlock();
  return count;
}
