/* A VM whose objects have no headers, whose words are ambiguous, and whose threads never poll. */
#include <signal.h>
#include <string.h>

#include "tests/plans/vm.h"

enum { ROOTS = 64, FIRST_WORD_ONLY = BRG_OWN_KIND + 3 };

static struct {
  struct brg_heap *heap;
  struct brg_mutator *mutator;
  struct brg_atlas atlas;
  enum brg_reach reach;
  brg_any_word roots[ROOTS];

  pthread_t spinner;
  struct brg_mutator *_Atomic spinning;
  atomic_uint parks;
} vm;

static void scan(brg_ref object, struct brg_visitor *visitor) {
  struct brg_cell cell = brg_cell_at(&vm.atlas, object);
  size_t words = (int)cell.kind == FIRST_WORD_ONLY ? 1 : cell.bytes / sizeof(brg_any_word);
  brg_visit_words(visitor, (brg_any_word *)object, words, vm.reach);
}

static void visit_roots(void *data, struct brg_visitor *visitor) {
  (void)data;
  brg_visit_words(visitor, vm.roots, ROOTS, vm.reach);
}

static void interrupt(struct brg_mutator *requester) {
  (void)requester;
  if (vm.spinning && brg_is_awaited(vm.spinning)) pthread_kill(vm.spinner, SIGUSR1);
}

static const struct brg_binding binding = {.allows = BRG_AMBIGUOUS_SLOTS,
                                           .scan = scan,
                                           .global_roots = visit_roots,
                                           .interrupt = interrupt};

static void start_in(struct brg_pool *pool, enum brg_reach reach, const char *options) {
  memset(&vm, 0, sizeof vm);
  vm.reach = reach;
  vm.heap =
      brg_heap_create(&(struct brg_heap_spec){&binding, .options = options, .pool = pool}, NULL);
  CU_ASSERT_PTR_NOT_NULL_FATAL(vm.heap);
  vm.mutator = brg_attach(vm.heap, NULL, NULL);
  vm.atlas = brg_heap_atlas(vm.heap);
}

static void start(enum brg_reach reach, const char *options) { start_in(NULL, reach, options); }

static brg_any_word *make(int kind, size_t bytes) {
  return (brg_any_word *)brg_alloc_kind(vm.mutator, (enum brg_kind)kind, bytes);
}

static uint64_t survivors(void) {
  brg_collect(vm.mutator);
  return brg_heap_stats(vm.heap).live_objects;
}

static uint64_t collections(void) { return brg_heap_stats(vm.heap).collections; }

static void test_any_byte_leads_to_its_cell(void) {
  start(BRG_ANY_BYTE, NULL);
  for (int kind = 0; kind < BRG_KINDS; kind++) {
    for (size_t bytes = 1; bytes < 100000; bytes = bytes * 3 + 1) {
      char *object = (char *)make(kind, bytes);
      struct brg_cell cell = brg_cell_at(&vm.atlas, object + bytes - 1);
      CU_ASSERT((char *)cell.object == object && cell.bytes >= bytes && (int)cell.kind == kind);
    }
  }
  CU_ASSERT_EQUAL(brg_cell_at(&vm.atlas, &vm).bytes, 0);
  char *dead = (char *)make(BRG_SCANNED, 16);
  CU_ASSERT_EQUAL(survivors(), 0);
  CU_ASSERT_EQUAL(brg_cell_at(&vm.atlas, dead).bytes, 0);
  brg_heap_destroy(vm.heap);
}

static void test_words_keep_only_objects_within_reach(void) {
  for (enum brg_reach reach = BRG_FIRST_GRANULE; reach <= BRG_ANY_BYTE; reach++) {
    for (size_t bytes = 48; bytes < 100000; bytes *= 30) {
      start(reach, "verify=on");
      brg_any_word *holder = make(BRG_SCANNED, 32), *picky = make(FIRST_WORD_ONLY, bytes);
      brg_any_word hidden = (uintptr_t)make(BRG_LEAF, bytes);
      vm.roots[0] = (uintptr_t)holder;
      holder[0] = (uintptr_t)picky + 7;
      picky[0] = (uintptr_t)make(BRG_LEAF, bytes);
      picky[1] = hidden;
      holder[1] = (uintptr_t)make(BRG_LEAF, bytes) + bytes - 1;
      holder[2] = (uintptr_t)holder + 32; /* never allocated */
      uint64_t expected = reach == BRG_ANY_BYTE ? 4 : 3;
      CU_ASSERT_EQUAL(survivors(), expected);
      holder[3] = hidden; /* dead by now */
      CU_ASSERT_EQUAL(survivors(), expected);
      brg_heap_destroy(vm.heap);
    }
  }
}

enum { WOVEN = SANITIZED ? 10000 : 60000, WORDS = 4 };

/* Some words lead to objects, some to the free cells between them, and some to nothing. */
static size_t weave(brg_any_word **all, uint64_t *random) {
  static bool seen[WOVEN];
  static size_t targets[WOVEN][WORDS], queue[WOVEN];
  for (size_t i = 0; i < WOVEN; i++) {
    for (size_t word = 0; word < WORDS; word++) {
      size_t target = targets[i][word] = brg_test_random(random, WOVEN / 2 * 3);
      uintptr_t inside = brg_test_random(random, vm.reach == BRG_ANY_BYTE ? 32 : BRG_GRANULE);
      all[i][word] = target < WOVEN ? (uintptr_t)all[target] + inside
                                    : (uintptr_t)all[WOVEN + target % WOVEN] * (target % 2);
    }
    seen[i] = i < ROOTS;
    queue[i] = i;
  }
  size_t count = ROOTS;
  for (size_t next = 0; next < count; next++) {
    for (size_t word = 0; word < WORDS; word++) {
      size_t target = targets[queue[next]][word];
      if (target >= WOVEN || seen[target]) continue;
      seen[target] = true;
      queue[count++] = target;
    }
  }
  return count;
}

/* One worker marks alone, two in a bitmap each, and three share one. */
static void test_any_workers_tell_scattered_objects_from_free_cells(void) {
  static brg_any_word *all[2 * WOVEN]; /* the second half dies first */
  uint64_t random = brg_test_seed();
  for (unsigned variant = 0; variant < 6; variant++) {
    struct brg_pool *pool = pool_with(&eager_policy, 1 + variant / 2);
    start_in(pool, variant % 2 ? BRG_ANY_BYTE : BRG_FIRST_GRANULE, "heap-min=64M");
    for (size_t i = 0; i < WOVEN; i++) {
      all[i] = make(BRG_SCANNED, i % 1000 ? WORDS * sizeof **all : 10000);
      all[WOVEN + i] = make(BRG_SCANNED, i % 1000 ? WORDS * sizeof **all : 10000);
      all[i][0] = vm.roots[0];
      vm.roots[0] = (uintptr_t)all[i];
    }
    CU_ASSERT_EQUAL(survivors(), WOVEN);
    size_t reachable = weave(all, &random);
    for (size_t i = 0; i < ROOTS; i++) vm.roots[i] = (uintptr_t)all[i];
    for (size_t i = 0; i < scaled(48); i++) CU_ASSERT_EQUAL(survivors(), reachable);
    brg_heap_destroy(vm.heap);
    brg_pool_destroy(pool);
  }
}

static void test_plans_that_need_exact_slots_are_refused(void) {
  struct brg_error error;
  CU_ASSERT_PTR_NULL(
      brg_heap_create(&(struct brg_heap_spec){&binding, .options = "plan=immix"}, &error));
  CU_ASSERT_PTR_NOT_NULL(strstr(error.message, "immix needs"));
}

static void test_refill_finds_the_holes_of_a_block(void) {
  start(BRG_FIRST_GRANULE, NULL);
  for (size_t i = 0; i < ROOTS; i++) {
    make(BRG_SCANNED, 16);
    vm.roots[i] = (uintptr_t)make(BRG_SCANNED, 16);
  }
  CU_ASSERT_EQUAL(survivors(), ROOTS);
  CU_ASSERT_FALSE(brg_refill(vm.mutator, BRG_SCANNED, 16));
  make(BRG_SCANNED, 16);
  struct brg_buffer *buffer = &vm.mutator->buffers[BRG_SCANNED][0];
  for (size_t i = 1; i < ROOTS; i++, buffer->cursor = buffer->limit) {
    CU_ASSERT_FATAL(brg_refill(vm.mutator, BRG_SCANNED, 16));
    CU_ASSERT((uintptr_t)buffer->limit == vm.roots[i] && buffer->limit - buffer->cursor == 16);
  }
  brg_heap_destroy(vm.heap);
}

static void test_freed_large_objects_cause_no_collection(void) {
  start(BRG_FIRST_GRANULE, "heap-max=16M");
  vm.roots[0] = (uintptr_t)make(BRG_LEAF, MIB);
  CU_ASSERT_EQUAL(survivors(), 1);
  brg_free_large(vm.mutator, (brg_ref)vm.roots[0]);
  for (size_t i = 0; i < 100; i++) brg_free_large(vm.mutator, brg_alloc_leaf(vm.mutator, MIB));
  CU_ASSERT_EQUAL(collections(), 1);
  CU_ASSERT_EQUAL(survivors(), 0);
  brg_heap_destroy(vm.heap);
}

static size_t fill_roots(void) {
  size_t count = 0;
  memset(vm.roots, 0, sizeof vm.roots);
  while (count < ROOTS && (vm.roots[count] = (uintptr_t)make(BRG_LEAF, MIB))) count++;
  return count;
}

static void test_bounds_change_within_the_options(void) {
  start(BRG_FIRST_GRANULE, "heap-max=16M");
  brg_set_heap_bounds(vm.mutator, 0, 8 * MIB);
  CU_ASSERT_EQUAL(fill_roots(), 7);
  brg_set_heap_bounds(vm.mutator, 0, 1024 * MIB);
  CU_ASSERT_EQUAL(fill_roots(), 15);
  brg_heap_destroy(vm.heap);

  start(BRG_FIRST_GRANULE, NULL);
  brg_set_heap_bounds(vm.mutator, 80 * MIB, 0);
  CU_ASSERT_EQUAL(fill_roots(), ROOTS);
  CU_ASSERT_EQUAL(collections(), 0);
  brg_heap_destroy(vm.heap);
}

static uint64_t collections_after_a_peak(const char *options) {
  start(BRG_FIRST_GRANULE, options);
  fill_roots();
  memset(vm.roots, 0, sizeof vm.roots);
  brg_collect(vm.mutator);
  uint64_t before = collections();
  for (size_t i = 0; i < 200; i++) make(BRG_LEAF, MIB);
  uint64_t since = collections() - before;
  brg_heap_destroy(vm.heap);
  return since;
}

static void test_a_small_shrink_step_spares_collections(void) {
  CU_ASSERT(collections_after_a_peak("shrink-step=1") < 5);
  CU_ASSERT(collections_after_a_peak("shrink-step=100") > 20);
}

static void *release(void *unused) {
  struct brg_mutator *mutator = brg_attach(vm.heap, NULL, NULL);
  brg_release_collection(mutator);
  brg_detach(mutator);
  return unused;
}

static void test_another_thread_may_release_a_hold(void) {
  start(BRG_FIRST_GRANULE, "heap-max=16M");
  brg_hold_collection(vm.mutator);
  CU_ASSERT_EQUAL(fill_roots(), 15);
  CU_ASSERT_EQUAL(collections(), 0);
  pthread_join(start_thread(release, NULL), NULL);
  CU_ASSERT_EQUAL(fill_roots(), 15);
  brg_heap_destroy(vm.heap);
}

enum { PAUSES = 200 };

static void park(int signal) {
  (void)signal;
  brg_park(vm.spinning); /* NOLINT(bugprone-signal-handler,cert-sig30-c): made for this */
  vm.parks++;
}

static void *spin(void *unused) {
  vm.spinning = brg_attach(vm.heap, NULL, NULL);
  await_at_least(&vm.parks, PAUSES);
  brg_detach(vm.spinning);
  return unused;
}

static void test_a_signal_stops_a_thread_that_never_polls(void) {
  start(BRG_FIRST_GRANULE, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = park}, NULL);
  vm.spinner = start_thread(spin, NULL);
  while (!vm.spinning) sched_yield();
  for (unsigned pause = 1; pause <= PAUSES; pause++) {
    brg_collect(vm.mutator);
    await_at_least(&vm.parks, pause);
  }
  pthread_join(vm.spinner, NULL);
  CU_ASSERT_EQUAL(collections(), PAUSES);
  brg_heap_destroy(vm.heap);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_any_byte_leads_to_its_cell),
      BRG_TEST(test_words_keep_only_objects_within_reach),
      BRG_TEST(test_any_workers_tell_scattered_objects_from_free_cells),
      BRG_TEST(test_plans_that_need_exact_slots_are_refused),
      BRG_TEST(test_refill_finds_the_holes_of_a_block),
      BRG_TEST(test_freed_large_objects_cause_no_collection),
      BRG_TEST(test_bounds_change_within_the_options),
      BRG_TEST(test_a_small_shrink_step_spares_collections),
      BRG_TEST(test_another_thread_may_release_a_hold),
      BRG_TEST(test_a_signal_stops_a_thread_that_never_polls),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
