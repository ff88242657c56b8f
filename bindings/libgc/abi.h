/* What the files of this binding share of libgc's binary interface. Clients compile against their
 * own <gc.h>; docs/libgc.md lists what is here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

/* Exports `name` as another name for a function of the same file. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define ALIAS(name, target) EXPORT extern __typeof__(target) name __attribute__((alias(#target)))

enum gc_result { GC_DONE, GC_DUPLICATE, GC_NO_MEMORY, GC_UNIMPLEMENTED, GC_NOT_FOUND };

enum gc_event {
  EVENT_START = 0,
  EVENT_END = 5,
  EVENT_BEFORE_STOP,
  EVENT_AFTER_STOP,
  EVENT_AFTER_RESUME = 9,
};

struct gc_stack_base {
  char *address;
};

typedef void *gc_body(void *data);
typedef void gc_hook(void);
typedef void gc_finalizer(void *object, void *data);
typedef void *gc_out_of_memory(size_t bytes);
typedef void gc_warner(char *format, uintptr_t argument);
typedef void gc_listener(enum gc_event event);
typedef void gc_last_words(const char *message);
typedef int gc_segment_filter(const char *library, void *start, size_t bytes);

/* Clients read and assign these directly, and a program may hold the copy that counts. */
EXPORT extern int GC_all_interior_pointers, GC_dont_gc, GC_finalize_on_demand, GC_no_dls,
    GC_parallel;
EXPORT extern uintptr_t GC_gc_no, GC_free_space_divisor;
EXPORT extern char *GC_stackbottom;
EXPORT extern void *GC_least_plausible_heap_addr, *GC_greatest_plausible_heap_addr;
EXPORT extern gc_hook *GC_finalizer_notifier, *GC_push_other_roots;
EXPORT extern gc_out_of_memory *GC_oom_fn;

EXPORT void GC_init(void);
EXPORT void *GC_malloc(size_t bytes);
EXPORT void *GC_malloc_atomic(size_t bytes);
EXPORT void *GC_malloc_uncollectable(size_t bytes);
EXPORT void *GC_malloc_atomic_uncollectable(size_t bytes);
EXPORT void *GC_generic_malloc(size_t bytes, int kind);
EXPORT void *GC_realloc(void *object, size_t bytes);
EXPORT char *GC_strdup(const char *text);
EXPORT char *GC_strndup(const char *text, size_t most);
EXPORT void *GC_base(void *address);
EXPORT int GC_register_my_thread(const struct gc_stack_base *base);
EXPORT int GC_unregister_my_thread(void);
