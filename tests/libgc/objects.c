/* Allocation, kinds and roots, without interior pointers in the heap. */
#include <errno.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "tests/libgc/client.h"

static void *volatile roots[COUNT];

static bool is_filled(const void *object, size_t bytes, int byte) {
  for (size_t i = 0; i < bytes; i++)
    if (((const unsigned char *)object)[i] != byte) return false;
  return true;
}

static void test_objects_are_aligned_zeroed_and_known_by_any_byte(void) {
  churn(8 << 20);
  for (size_t bytes = 1; bytes < 3000000; bytes += bytes / 2 + 1) {
    char *object = GC_malloc(bytes);
    CU_ASSERT((uintptr_t)object % 16 == 0 && is_filled(object, bytes, 0));
    CU_ASSERT(GC_base(object + bytes - 1) == object && GC_size(object) >= bytes);
    CU_ASSERT(GC_is_heap_ptr(object) && GC_get_kind_and_size(object, NULL) == GC_I_NORMAL);
    CU_ASSERT((void *)object > GC_least_plausible_heap_addr &&
              (void *)object < GC_greatest_plausible_heap_addr);
  }
  CU_ASSERT(GC_size(GC_malloc(16)) == 16 && GC_base(GC_malloc(0)));
  CU_ASSERT(!GC_base((void *)roots) && !GC_is_heap_ptr((void *)roots));
  CU_ASSERT_STRING_EQUAL(GC_strndup(GC_strdup("abcdef"), 3), "abc");
  void *aligned = NULL;
  for (size_t alignment = 32; alignment <= 4096; alignment *= 2)
    CU_ASSERT(GC_posix_memalign(&aligned, alignment, 40) == 0 &&
              (uintptr_t)aligned % alignment == 0);
  CU_ASSERT_EQUAL(GC_posix_memalign(&aligned, 24, 40), EINVAL);
}

static void test_realloc_keeps_contents_and_kind(void) {
  char *object = memset(GC_malloc_atomic(10), 7, 10);
  for (size_t bytes = 10; bytes < 1000000; bytes *= 3) {
    object = GC_realloc(object, 3 * bytes);
    CU_ASSERT(is_filled(object, bytes, 7) && GC_get_kind_and_size(object, NULL) == GC_I_PTRFREE);
    memset(object, 7, 3 * bytes);
  }
  object = GC_realloc(GC_realloc(memset(GC_malloc(64), 7, 64), 40), 200);
  CU_ASSERT(is_filled(object, 40, 7) && is_filled(object + 40, 160, 0));
  CU_ASSERT_PTR_NULL(GC_realloc(object, 0));
}

/* Fills the roots with holders that point `offset` bytes into watched objects, from this word. */
static size_t dead_behind(void *(*make_holder)(void), size_t word, size_t offset) {
  for (size_t i = 0; i < COUNT; i++) {
    char **holder = roots[i] = make_holder();
    holder[word] = (char *)watched(64) + offset;
  }
  return count_dead();
}

static void *plain(void) { return GC_malloc(32); }
static void *large(void) { return GC_malloc(20000); }
static void *atomic(void) { return GC_malloc_atomic(32); }

static void test_only_scanned_words_at_registered_offsets_hold(void) {
  GC_register_displacement(1);
  CU_ASSERT_EQUAL(dead_behind(plain, 3, 0), 0);
  CU_ASSERT_EQUAL(dead_behind(large, 2499, 1), 0);
  CU_ASSERT(dead_behind(plain, 0, 40) > MOST);
  CU_ASSERT(dead_behind(atomic, 0, 0) > MOST);
}

static void test_stacks_hold_by_any_byte(void) {
  char *volatile inside[COUNT];
  for (size_t i = 0; i < COUNT; i++) inside[i] = (char *)watched(40 + 200 * i) + 39 + 200 * i;
  CU_ASSERT_EQUAL(count_dead(), 0);
  for (size_t i = 0; i < COUNT; i++) inside[i] = NULL;
  CU_ASSERT_PTR_NULL(inside[0]);
}

static GC_descr descriptor;
static int kind;

static void *typed(void) { return GC_malloc_explicitly_typed(800, descriptor); }
static void *typed_array(void) { return GC_calloc_explicitly_typed(50, 32, descriptor); }
static void *of_kind(void) { return GC_generic_malloc(32, kind); }

static void test_bitmaps_are_obeyed(void) {
  GC_word bits[2] = {0};
  GC_set_bit(bits, 2);
  descriptor = GC_make_descriptor(bits, 4);
  CU_ASSERT(dead_behind(typed, 2, 0) == 0 && dead_behind(typed, 1, 0) > MOST);
  CU_ASSERT(dead_behind(typed_array, 198, 0) == 0 && dead_behind(typed_array, 197, 0) > MOST);
  GC_set_bit(bits, 90);
  descriptor = GC_make_descriptor(bits, 100);
  CU_ASSERT(dead_behind(typed, 90, 0) == 0 && dead_behind(typed, 89, 0) > MOST);
}

static struct GC_ms_entry *mark_shifted(GC_word *object, struct GC_ms_entry *top,
                                        struct GC_ms_entry *limit, GC_word shift) {
  top = GC_MARK_AND_PUSH((void *)object[2], top, limit, NULL); /* junk */
  return GC_MARK_AND_PUSH((void *)(object[1] - shift), top, limit, NULL);
}

static void test_a_client_defines_kinds(void) {
  kind = (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_shifted), 48), 0, 1);
  CU_ASSERT(dead_behind(of_kind, 1, 48) == 0 && dead_behind(of_kind, 3, 0) > MOST);
  CU_ASSERT(dead_behind(of_kind, 2, 40) > MOST);
  kind = (int)GC_new_kind(GC_new_free_list(), 16 | GC_DS_LENGTH, 0, 1);
  CU_ASSERT(dead_behind(of_kind, 1, 0) == 0 && dead_behind(of_kind, 2, 0) > MOST);
}

static void test_lists_of_objects_outlast_collections(void) {
  for (size_t bytes = 16; bytes < 20000; bytes *= 3) {
    GC_generic_malloc_many(bytes, GC_I_NORMAL, (void **)&roots[0]);
    CU_ASSERT_PTR_NOT_NULL(roots[0]);
    GC_gcollect();
    churn(1 << 20);
    for (void **object = roots[0]; object; object = GC_NEXT(object))
      CU_ASSERT(GC_size(object) >= bytes && is_filled(object + 1, bytes - sizeof *object, 0));
  }
  static void *lists[GC_TINY_FREELISTS];
  void *pairs = NULL;
  size_t length = 0;
  for (size_t i = 0; i < 500000; i++) {
    void *pair;
    GC_CONS(pair, NULL, pairs, lists);
    pairs = pair;
  }
  for (void **pair = pairs; pair; pair = pair[1]) length++;
  CU_ASSERT_EQUAL(length, 500000);
}

static void test_uncollectable_objects_are_roots_until_freed(void) {
  GC_hidden_pointer hidden[COUNT];
  for (int freed = 0; freed < 2; freed++) {
    for (size_t i = 0; i < COUNT; i++) {
      void **holder = freed ? GC_REVEAL_POINTER(hidden[i]) : GC_malloc_uncollectable(16 + 100 * i);
      holder[1] = watched(32);
      hidden[i] = GC_HIDE_POINTER(holder);
      if (freed) GC_free(holder);
    }
    size_t dead = count_dead();
    CU_ASSERT(freed ? dead > MOST : dead == 0);
  }
}

static void test_freed_memory_is_reused_without_a_collection(void) {
  GC_disable();
  size_t before = GC_get_heap_size();
  for (size_t i = 0; i < 100000; i++) {
    size_t bytes = i % 100 ? 16 + i % 2000 : 200000;
    char *object = i % 2 ? GC_malloc(bytes) : GC_malloc_uncollectable(bytes);
    if (object[0] || object[bytes - 1]) CU_FAIL("not zeroed");
    GC_free(memset(object, 1, bytes));
  }
  CU_ASSERT(GC_get_heap_size() < before + (16 << 20));
  GC_enable();
}

static void fill(void *volatile *slots, size_t offset) {
  for (size_t i = 0; i < COUNT; i++) slots[i] = (char *)watched(64) + offset;
}

static void test_roots_are_added_removed_and_excluded(void) {
  void **slots = calloc(COUNT, sizeof *slots);
  GC_add_roots(slots, slots + COUNT);
  fill(slots, 0);
  CU_ASSERT_EQUAL(count_dead(), 0);
  GC_remove_roots(slots, slots + COUNT);
  fill(slots, 0);
  CU_ASSERT(count_dead() > MOST);
  free(slots);
  static void *excluded[COUNT];
  GC_exclude_static_roots(excluded, excluded + COUNT);
  fill(excluded, 0);
  fill(roots, 0);
  size_t dead = count_dead();
  CU_ASSERT(dead > MOST && dead <= COUNT);
}

static GC_push_other_roots_proc earlier_hook;
static void **outside;
static unsigned starts, pushes;

static void note_start(void) { starts++; }

static void push_outside(void) {
  pushes++;
  GC_push_all(outside, outside + COUNT);
  GC_push_all_eager(outside + COUNT, outside + 2 * COUNT);
  for (size_t i = 0; i < COUNT; i++) GC_set_mark_bit(outside[2 * COUNT + i]);
  earlier_hook();
}

static void test_hooks_run_once_and_push_roots(void) {
  outside = calloc(3 * COUNT, sizeof *outside);
  GC_disable();
  for (size_t part = 0; part < 3; part++) fill(outside + part * COUNT, part == 1 ? 40 : 0);
  GC_enable();
  earlier_hook = GC_get_push_other_roots();
  GC_set_push_other_roots(push_outside);
  GC_set_start_callback(note_start);
  GC_word before = GC_get_gc_no();
  CU_ASSERT_EQUAL(count_dead(), 0);
  CU_ASSERT(starts == 1 && pushes == 1 && GC_get_gc_no() == before + 1);
  GC_set_push_other_roots(earlier_hook);
  GC_set_start_callback(NULL);
  free(outside);
}

static void test_disabling_nests_and_the_heap_grows(void) {
  GC_word before = GC_get_gc_no();
  size_t total = GC_get_total_bytes();
  GC_disable();
  GC_disable();
  GC_enable();
  churn(40 << 20);
  GC_gcollect();
  CU_ASSERT(GC_is_disabled() && GC_get_gc_no() == before && GC_get_heap_size() > 40 << 20);
  CU_ASSERT(GC_get_total_bytes() > total + (39 << 20));
  GC_enable();
  GC_gcollect();
  CU_ASSERT_EQUAL(GC_get_gc_no(), before + 1);
}

static jmp_buf escape;

static void *leave_by_longjmp(size_t bytes) { longjmp(escape, bytes > 0); }

static void test_a_full_heap_calls_the_handler_and_recovers(void) {
  for (volatile size_t less = 0; less < 5000; less += 7)
    CU_ASSERT_PTR_NULL(GC_malloc(SIZE_MAX - less));
  GC_oom_func earlier = GC_get_oom_fn();
  GC_set_oom_fn(leave_by_longjmp);
  GC_set_max_heap_size(GC_get_heap_size() + (8 << 20));
  static size_t fitted;
  if (!setjmp(escape))
    for (; fitted < COUNT; fitted++) roots[fitted] = GC_malloc_atomic(4 << 20);
  CU_ASSERT(fitted < COUNT / 2);
  GC_set_max_heap_size(0);
  GC_set_oom_fn(earlier);
  CU_ASSERT_PTR_NOT_NULL(GC_malloc_atomic(4 << 20));
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_objects_are_aligned_zeroed_and_known_by_any_byte),
      BRG_TEST(test_realloc_keeps_contents_and_kind),
      BRG_TEST(test_only_scanned_words_at_registered_offsets_hold),
      BRG_TEST(test_stacks_hold_by_any_byte),
      BRG_TEST(test_bitmaps_are_obeyed),
      BRG_TEST(test_a_client_defines_kinds),
      BRG_TEST(test_lists_of_objects_outlast_collections),
      BRG_TEST(test_uncollectable_objects_are_roots_until_freed),
      BRG_TEST(test_freed_memory_is_reused_without_a_collection),
      BRG_TEST(test_roots_are_added_removed_and_excluded),
      BRG_TEST(test_hooks_run_once_and_push_roots),
      BRG_TEST(test_disabling_nests_and_the_heap_grows),
      BRG_TEST(test_a_full_heap_calls_the_handler_and_recovers),
      {0},
  };
  GC_set_all_interior_pointers(0);
  return client_main(argc, argv, tests);
}
