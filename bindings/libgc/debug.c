/* The calls of a program compiled with GC_DEBUG, and the pointer checks. None of them checks
 * anything. The allocators ignore the file and line that follow their arguments. */
#include "bindings/libgc/abi.h"

EXPORT void *GC_debug_malloc(size_t bytes) { return GC_malloc(bytes); }
ALIAS(GC_debug_malloc_ignore_off_page, GC_debug_malloc);
ALIAS(GC_debug_malloc_replacement, GC_debug_malloc);
ALIAS(GC_debug_malloc_stubborn, GC_debug_malloc);

EXPORT void *GC_debug_malloc_atomic(size_t bytes) { return GC_malloc_atomic(bytes); }
ALIAS(GC_debug_malloc_atomic_ignore_off_page, GC_debug_malloc_atomic);

EXPORT void *GC_debug_malloc_uncollectable(size_t bytes) { return GC_malloc_uncollectable(bytes); }

EXPORT void *GC_debug_malloc_atomic_uncollectable(size_t bytes) {
  return GC_malloc_atomic_uncollectable(bytes);
}

EXPORT void *GC_debug_realloc(void *object, size_t bytes) { return GC_realloc(object, bytes); }
ALIAS(GC_debug_realloc_replacement, GC_debug_realloc);

EXPORT char *GC_debug_strdup(const char *text) { return GC_strdup(text); }
EXPORT char *GC_debug_strndup(const char *text, size_t most) { return GC_strndup(text, most); }

EXPORT void *GC_is_visible(void *address) { return address; }
ALIAS(GC_is_valid_displacement, GC_is_visible);
ALIAS(GC_same_obj, GC_is_visible);
ALIAS(GC_clear_stack, GC_is_visible);

EXPORT void *GC_pre_incr(char **pointer, ptrdiff_t bytes) { return *pointer += bytes; }
EXPORT void *GC_post_incr(char **pointer, ptrdiff_t bytes) { return (*pointer += bytes) - bytes; }

EXPORT void GC_ptr_store_and_dirty(const void **slot, const void *value) { *slot = value; }
ALIAS(GC_debug_ptr_store_and_dirty, GC_ptr_store_and_dirty);
