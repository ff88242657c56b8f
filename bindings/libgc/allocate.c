#include "bindings/libgc/allocate.h"

#include <errno.h>
#include <string.h>

#include "bindings/libgc/collection.h"
#include "bindings/libgc/finalizers.h"
#include "bindings/libgc/settings.h"
#include "bindings/libgc/threads.h"
#include "bindings/libgc/uncollectable.h"

enum {
  FAST_BYTES = 256, /* up to here, each size class is one granule larger than the last */
  PREFETCH_BYTES = 1024,
  LIST_BYTES = 4096, /* of the objects in one list from GC_generic_malloc_many */
};

static size_t padded(size_t bytes) {
  return bytes == 0 ? 1 : bytes == SIZE_MAX ? bytes : bytes + padding;
}

/* The client's handler may leave by longjmp or an exception, so the thread has left by now. */
static void *out_of_memory(size_t bytes) {
  warn("GC Warning: Brigade has no room for an object of %lu bytes\n", bytes);
  return GC_oom_fn(bytes);
}

void free_lists_drop(struct free_lists *lists) {
  if (lists->any) *lists = (struct free_lists){0};
}

static void **free_list_for(enum brg_kind kind, size_t bytes) {
  return &self.freed->first[kind][brg_size_class_of(bytes).index];
}

static void *take_freed(enum brg_kind kind, size_t bytes) {
  if (!self.freed->any || kind >= KIND_TYPED || bytes > BRG_MAX_SMALL_BYTES) return NULL;
  void **list = free_list_for(kind, bytes), **object = *list;
  if (!object) return NULL;
  *list = *object;
  *object = NULL;
  return object;
}

/* The thread is busy. Safepoint. */
__attribute__((noinline)) static void *take_new(enum brg_kind kind, size_t bytes,
                                                size_t alignment) {
  collection_follow_dont_gc();
  SAVE_STACK();
  int saved_errno = errno;
  void *object = alignment > BRG_GRANULE ? brg_alloc_aligned(self.mutator, kind, bytes, alignment)
                                         : brg_alloc_kind(self.mutator, kind, bytes);
  errno = saved_errno;
  return object;
}

__attribute__((noinline)) static void *stop_holding(void *object) {
  enter();
  leave();
  return object;
}

__attribute__((noinline)) static void *allocate_slowly(enum brg_kind kind, size_t bytes,
                                                       size_t alignment) {
  if (is_asked_to_stop(self.allocator))
    stop_holding(NULL); /* the fast path may have ignored a signal */
  collection_await_end();
  finalizers_attend();
  enter();
  void *object = alignment > BRG_GRANULE ? NULL : take_freed(kind, padded(bytes));
  if (!object) object = take_new(kind, padded(bytes), alignment);
  if (object && is_uncollectable(kind)) uncollectable_add(object);
  leave();
  return object ? object : out_of_memory(bytes);
}

/* Relaxed, between fences: only this thread's signal handler reads it. */
BRG_INLINE void set_allocating(bool allocating) {
  atomic_signal_fence(memory_order_seq_cst);
  atomic_store_explicit(&self.allocating, allocating, memory_order_relaxed);
  atomic_signal_fence(memory_order_seq_cst);
}

/* The thread is `allocating`, and the buffer has a cell. */
BRG_INLINE void *take_cell(struct brg_mutator *mutator, enum brg_kind kind,
                           struct brg_buffer *buffer, size_t cell_bytes) {
  char *cell = buffer->cursor;
  buffer->cursor = cell + cell_bytes;
  __builtin_prefetch(cell + PREFETCH_BYTES, 1);
  if (kind != BRG_LEAF) brg_zero_cell(cell, cell_bytes);
  set_allocating(false);
  return BRG_UNLIKELY(is_asked_to_stop(mutator)) ? stop_holding(cell) : cell;
}

/* Runs are short in an old block, and the fence in `enter` would wait for each one's cache misses.
 */
__attribute__((noinline)) static void *allocate_from_next_run(enum brg_kind kind, size_t bytes,
                                                              struct brg_buffer *buffer,
                                                              size_t cell_bytes) {
  bool has_freed = self.mutator && kind < KIND_TYPED && *free_list_for(kind, cell_bytes);
  if (self.allocator == self.mutator && !has_freed && brg_refill(self.mutator, kind, cell_bytes))
    return take_cell(self.mutator, kind, buffer, cell_bytes);
  set_allocating(false);
  return allocate_slowly(kind, bytes, 0);
}

/* The kind is collectable. */
BRG_INLINE void *allocate(enum brg_kind kind, size_t bytes) {
  size_t last = bytes + padding - 1;
  if (BRG_UNLIKELY(last >= FAST_BYTES)) return allocate_slowly(kind, bytes, 0);
  struct brg_mutator *mutator = self.allocator;
  struct brg_buffer *buffer = &mutator->buffers[kind][last / BRG_GRANULE];
  size_t cell_bytes = (last | (BRG_GRANULE - 1)) + 1;
  set_allocating(true);
  if (BRG_UNLIKELY(buffer->cursor == buffer->limit))
    return allocate_from_next_run(kind, bytes, buffer, cell_bytes);
  return take_cell(mutator, kind, buffer, cell_bytes);
}

void *GC_malloc(size_t bytes) { return allocate(BRG_SCANNED, bytes); }
ALIAS(GC_malloc_ignore_off_page, GC_malloc);
ALIAS(GC_malloc_stubborn, GC_malloc);

void *GC_malloc_atomic(size_t bytes) { return allocate(BRG_LEAF, bytes); }
ALIAS(GC_malloc_atomic_ignore_off_page, GC_malloc_atomic);

void *GC_malloc_uncollectable(size_t bytes) {
  return allocate_slowly(KIND_UNCOLLECTABLE, bytes, 0);
}

void *GC_malloc_atomic_uncollectable(size_t bytes) {
  return allocate_slowly(KIND_UNCOLLECTABLE_LEAF, bytes, 0);
}

void *GC_generic_malloc(size_t bytes, int kind) {
  enum brg_kind own = kind_numbered(kind);
  return is_uncollectable(own) ? allocate_slowly(own, bytes, 0) : allocate(own, bytes);
}
ALIAS(GC_generic_malloc_ignore_off_page, GC_generic_malloc);
ALIAS(GC_generic_or_special_malloc, GC_generic_malloc);
ALIAS(GC_debug_generic_or_special_malloc, GC_generic_malloc);
ALIAS(GC_malloc_kind, GC_generic_malloc);
ALIAS(GC_malloc_kind_global, GC_generic_malloc);

EXPORT void *GC_generic_malloc_uncollectable(size_t bytes, int kind) {
  if (!is_uncollectable(kind_numbered(kind)))
    fatal("GC_generic_malloc_uncollectable: kind %d is collectable", kind);
  return GC_generic_malloc(bytes, kind);
}

EXPORT void *GC_memalign(size_t alignment, size_t bytes) {
  return allocate_slowly(BRG_SCANNED, bytes, alignment);
}

EXPORT int GC_posix_memalign(void **result, size_t alignment, size_t bytes) {
  if (alignment < sizeof(void *) || __builtin_popcountll(alignment) != 1) return EINVAL;
  void *object = GC_memalign(alignment, bytes);
  if (object) *result = object;
  return object ? 0 : ENOMEM;
}

/* Links the cells of a run through their first words. The last is left pointing past the run. */
BRG_INLINE void thread_run(char *from, const char *to, size_t cell_bytes, bool zeroed) {
  for (char *cell = from; cell != to; cell += cell_bytes) {
    if (zeroed) brg_zero_cell(cell, cell_bytes);
    *(char **)(void *)cell = cell + cell_bytes;
  }
}

/* Appends the cells that the thread has at hand to the list that ends in `last`. */
static void extend_list(void **last, enum brg_kind kind, struct brg_size_class size) {
  struct brg_buffer *buffer = &self.mutator->buffers[kind][size.index];
  for (size_t left = LIST_BYTES / size.cell_bytes * size.cell_bytes; left > 0;) {
    if (buffer->cursor == buffer->limit && !brg_refill(self.mutator, kind, size.cell_bytes)) break;
    char *from = buffer->cursor,
         *to = (size_t)(buffer->limit - from) > left ? from + left : buffer->limit;
    buffer->cursor = to;
    left -= (size_t)(to - from);
    if (size.cell_bytes == BRG_GRANULE) /* a pair, in most VMs */
      thread_run(from, to, BRG_GRANULE, true);
    else
      thread_run(from, to, size.cell_bytes, kind != BRG_LEAF);
    *last = from;
    last = (void **)(void *)(to - size.cell_bytes);
  }
  *last = NULL;
}

/* `bytes` includes any padding. The head is stored before a collection can look for it. */
EXPORT void GC_generic_malloc_many(size_t bytes, int kind, void **head) {
  enum brg_kind own = kind_numbered(kind);
  collection_await_end();
  finalizers_attend();
  enter();
  void **first = *head = take_new(own, bytes, 0);
  if (first) *first = NULL;
  if (first && is_uncollectable(own))
    uncollectable_add(first);
  else if (first && bytes - 1 < LIST_BYTES)
    extend_list(first, own, brg_size_class_of(bytes));
  leave();
}

EXPORT void *GC_malloc_many(size_t bytes) {
  void *head = NULL;
  GC_init();
  GC_generic_malloc_many(padded(bytes), translate_kind(BRG_SCANNED), &head);
  return head;
}

EXPORT void GC_free(void *object) {
  if (!object) return;
  enter();
  struct brg_cell cell = brg_cell_at(&atlas, object);
  if ((void *)cell.object != object) fatal("GC_free: %p is not the start of an object", object);
  if (is_uncollectable(cell.kind)) uncollectable_remove(object);
  if (cell.bytes > BRG_MAX_SMALL_BYTES) {
    brg_free_large(self.mutator, object);
  } else {
    if (cell.kind != BRG_LEAF) brg_zero_cell(object, cell.bytes);
    if (cell.kind < KIND_TYPED) {
      void **list = free_list_for(cell.kind, cell.bytes);
      *(void **)object = *list;
      *list = object;
      self.freed->any = true;
    }
  }
  leave();
}
ALIAS(GC_debug_free, GC_free);

void *GC_realloc(void *object, size_t bytes) {
  if (!object) return GC_malloc(bytes);
  struct brg_cell cell = brg_cell_at(&atlas, object);
  if ((void *)cell.object != object) fatal("GC_realloc: %p is not the start of an object", object);
  if (cell.kind == KIND_TYPED || cell.kind == KIND_TYPED_ARRAY)
    fatal("GC_realloc: a typed object cannot change its size");
  if (padded(bytes) <= cell.bytes && bytes >= cell.bytes / 2) {
    if (cell.kind != BRG_LEAF) memset((char *)object + bytes, 0, cell.bytes - bytes);
    return object;
  }
  void *moved = bytes ? GC_generic_malloc(bytes, translate_kind((int)cell.kind)) : NULL;
  if (moved) memcpy(moved, object, bytes < cell.bytes ? bytes : cell.bytes);
  if (moved || !bytes) GC_free(object);
  return moved;
}

char *GC_strndup(const char *text, size_t most) {
  size_t length = strnlen(text, most);
  char *copy = GC_malloc_atomic(length + 1);
  if (copy)
    *(char *)mempcpy(copy, text, length) = '\0';
  else
    errno = ENOMEM;
  return copy;
}

char *GC_strdup(const char *text) { return text ? GC_strndup(text, PTRDIFF_MAX) : NULL; }

void *GC_base(void *address) { return brg_cell_at(&atlas, address).object; }

EXPORT size_t GC_size(const void *object) { return brg_cell_at(&atlas, object).bytes; }

EXPORT int GC_is_heap_ptr(const void *address) { return is_in_heap(address); }

EXPORT int GC_get_kind_and_size(const void *object, size_t *bytes) {
  struct brg_cell cell = brg_cell_at(&atlas, object);
  if (bytes) *bytes = cell.bytes;
  return translate_kind((int)cell.kind);
}
