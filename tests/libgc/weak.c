/* Disappearing links and finalizers, with interior pointers. */
#include <string.h>

#include "tests/libgc/client.h"

typedef void registrar(void *object, GC_finalization_proc run, void *data,
                       GC_finalization_proc *old_run, void **old_data);

static void *volatile roots[COUNT];
static size_t finalized[2], notices;

static void count(void *object, void *which) {
  (void)object;
  finalized[which != NULL]++;
}

static void collect_and_finalize(void) {
  memset(finalized, 0, sizeof finalized);
  GC_gcollect();
  GC_invoke_finalizers();
}

static void test_a_pointer_just_past_the_end_holds(void) {
  CU_ASSERT_EQUAL(GC_size(GC_malloc(16)), 32);
  for (size_t i = 0; i < COUNT; i++) {
    char **holder = roots[i] = GC_malloc(8);
    *holder = (char *)watched(16 + 128 * i) + 16 + 128 * i;
  }
  CU_ASSERT_EQUAL(count_dead(), 0);
}

static void test_links_are_retargeted_moved_and_removed(void) {
  void **links = GC_malloc_atomic(3 * COUNT * sizeof *links);
  void **from = links, **to = links + COUNT, **taken = to + COUNT;
  size_t cleared = 0;
  memset(links, 1, 3 * COUNT * sizeof *links);
  for (size_t i = 0; i < COUNT; i++) {
    CU_ASSERT_EQUAL(GC_general_register_disappearing_link(&taken[i], GC_malloc(8)), GC_SUCCESS);
    CU_ASSERT_EQUAL(GC_general_register_disappearing_link(&from[i], links), GC_SUCCESS);
    CU_ASSERT_EQUAL(GC_move_disappearing_link(&from[i], &taken[i]), GC_DUPLICATE);
    CU_ASSERT_EQUAL(GC_unregister_disappearing_link(&taken[i]), 1);
    CU_ASSERT_EQUAL(GC_general_register_disappearing_link(&from[i], GC_malloc(8)), GC_DUPLICATE);
    CU_ASSERT_EQUAL(GC_move_disappearing_link(&from[i], &to[i]), GC_SUCCESS);
    CU_ASSERT_EQUAL(GC_move_disappearing_link(&from[i], &to[i]), GC_NOT_FOUND);
  }
  GC_gcollect();
  for (size_t i = 0; i < COUNT; i++) {
    cleared += !to[i];
    CU_ASSERT(from[i] && taken[i]);
  }
  CU_ASSERT(cleared > MOST);
}

static void test_links_in_dead_objects_are_forgotten(void) {
  GC_hidden_pointer hidden[COUNT];
  size_t remembered = 0;
  for (size_t i = 0; i < COUNT; i++) {
    void **holder = GC_malloc_atomic(i % 2 ? 32 : 10000);
    GC_general_register_disappearing_link(holder + 1, roots[i] = GC_malloc(8));
    hidden[i] = GC_HIDE_POINTER(holder + 1);
  }
  GC_gcollect();
  for (size_t i = 0; i < COUNT; i++)
    remembered += (size_t)GC_unregister_disappearing_link(GC_REVEAL_POINTER(hidden[i]));
  CU_ASSERT(remembered < COUNT - MOST);
}

static void test_only_long_links_outlast_a_finalizer(void) {
  static GC_hidden_pointer links[COUNT];
  for (size_t i = 0; i < COUNT; i++) {
    void *object = watched(16);
    links[i] = GC_HIDE_POINTER(object);
    GC_register_long_link((void **)&links[i], object);
    GC_register_finalizer(object, count, NULL, NULL, NULL);
  }
  CU_ASSERT(count_dead() > MOST);
  for (size_t i = 0; i < COUNT; i++) CU_ASSERT(links[i] != 0);
  GC_invoke_finalizers();
  GC_gcollect();
  size_t cleared = 0;
  for (size_t i = 0; i < COUNT; i++) cleared += !links[i];
  CU_ASSERT(cleared > MOST);
}

enum shape { CHAIN, CYCLE, SELF };

/* Drops pairs in which the first refers to the second, and finalizes once. */
static void drop_pairs(registrar *first_way, registrar *second_way, enum shape shape) {
  collect_and_finalize();
  collect_and_finalize();
  for (size_t i = 0; i < COUNT; i++) {
    void **first = GC_malloc(32), **second = GC_malloc(32);
    first[0] = second;
    first[1] = shape == SELF ? first : NULL;
    second[0] = shape == CYCLE ? first : NULL;
    first_way(first, count, NULL, NULL, NULL);
    second_way(second, count, "second", NULL, NULL);
  }
  collect_and_finalize();
}

static bool finalized_only_firsts(void) {
  bool firsts = finalized[0] > MOST && finalized[1] < COUNT - MOST;
  collect_and_finalize();
  return firsts && finalized[1] > MOST;
}

static void test_finalizers_run_in_the_order_asked_for(void) {
  drop_pairs(GC_register_finalizer_no_order, GC_register_finalizer_no_order, CYCLE);
  CU_ASSERT(finalized[0] > MOST && finalized[1] > MOST);
  drop_pairs(GC_register_finalizer, GC_register_finalizer, CHAIN);
  CU_ASSERT(finalized_only_firsts());
  drop_pairs(GC_register_finalizer_ignore_self, GC_register_finalizer, SELF);
  CU_ASSERT(finalized_only_firsts());
  drop_pairs(GC_register_finalizer_no_order, GC_register_finalizer_unreachable, CHAIN);
  CU_ASSERT(finalized_only_firsts());
  drop_pairs(GC_register_finalizer, GC_register_finalizer, SELF);
  CU_ASSERT(finalized[0] + finalized[1] < COUNT - MOST);
}

static void test_registering_replaces_and_data_is_a_root(void) {
  for (size_t i = 0; i < COUNT; i++)
    GC_register_finalizer_no_order(roots[i] = GC_malloc(8), count, watched(8), NULL, NULL);
  CU_ASSERT_EQUAL(count_dead(), 0);
  GC_finalization_proc run = NULL;
  void *data = NULL;
  for (size_t i = 0; i < COUNT; i++) {
    GC_register_finalizer_no_order(roots[i], NULL, NULL, &run, &data);
    CU_ASSERT(run == count && GC_base(data));
    GC_register_finalizer_no_order(roots[i], NULL, NULL, &run, &data);
    CU_ASSERT(!run && !data);
  }
}

static void check_and_renew(void *object, void *again) {
  CU_ASSERT_STRING_EQUAL(*(char **)object, "intact");
  churn(20000);
  finalized[again != NULL]++;
  if (again) GC_register_finalizer_no_order(object, check_and_renew, NULL, NULL, NULL);
}

static void test_finalizers_run_unasked_allocate_and_register(void) {
  collect_and_finalize();
  memset(finalized, 0, sizeof finalized);
  GC_set_finalize_on_demand(0);
  for (size_t i = 0; i < COUNT; i++) {
    char **object = GC_malloc(8);
    *object = GC_strdup("intact");
    GC_register_finalizer_no_order(object, check_and_renew, "again", NULL, NULL);
  }
  for (int turn = 0; turn < 5000 && finalized[0] <= MOST; turn++) churn(100000);
  CU_ASSERT(finalized[0] > MOST && finalized[1] > MOST);
  GC_set_finalize_on_demand(1);
}

static void notice(void) { notices++; }

static void test_the_notifier_is_told_once(void) {
  collect_and_finalize();
  GC_set_finalizer_notifier(notice);
  for (size_t i = 0; i < COUNT; i++) GC_register_finalizer(GC_malloc(8), count, NULL, NULL, NULL);
  notices = 0;
  GC_gcollect();
  GC_malloc(100000);
  CU_ASSERT(notices == 1 && GC_should_invoke_finalizers());
  CU_ASSERT(GC_invoke_finalizers() > MOST && !GC_should_invoke_finalizers());
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_pointer_just_past_the_end_holds),
      BRG_TEST(test_links_are_retargeted_moved_and_removed),
      BRG_TEST(test_links_in_dead_objects_are_forgotten),
      BRG_TEST(test_only_long_links_outlast_a_finalizer),
      BRG_TEST(test_finalizers_run_in_the_order_asked_for),
      BRG_TEST(test_registering_replaces_and_data_is_a_root),
      BRG_TEST(test_finalizers_run_unasked_allocate_and_register),
      BRG_TEST(test_the_notifier_is_told_once),
      {0},
  };
  GC_set_finalize_on_demand(1);
  return client_main(argc, argv, tests);
}
