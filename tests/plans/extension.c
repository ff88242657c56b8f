/* A VM's own part in a collection: hooks, and buckets between the built-in ones. */
#include <sched.h>
#include <string.h>

#include "tests/plans/vm.h"

struct diary {
  pthread_t requester;
  char events[16];
};

static void note(struct brg_mutator *requester, char event) {
  struct vm *vm = vm_of(requester);
  struct diary *diary = vm->test;
  bool right_thread =
      pthread_equal(pthread_self(), diary->requester) && brg_mutator_thread(requester) == &vm->main;
  size_t length = strlen(diary->events);
  if (length + 2 >= sizeof diary->events) return;
  diary->events[length] = (char)(right_thread ? event : '?');
  diary->events[length + 1] = (char)('0' + brg_heap_stats(vm->heap).collections);
}

static void before_stop(struct brg_mutator *requester) {
  brg_blocking_begin(requester);
  brg_blocking_end(requester);
  note(requester, 's');
}
static void before_trace(struct brg_mutator *requester) { note(requester, 't'); }
static void after_resume(struct brg_mutator *requester) { note(requester, 'r'); }

static void test_hooks_run_in_order_on_the_requesting_thread(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct diary diary = {pthread_self()};
    struct vm vm = {
        {.before_stop = before_stop, .before_trace = before_trace, .after_resume = after_resume},
        .test = &diary};
    vm_start(&vm, plan, "workers=4");
    brg_collect(vm.main.mutator);
    while (brg_heap_stats(vm.heap).collections < 2) vm_churn(&vm.main, KIB, KIB);
    /* Concurrent marking ends in a later pause than it begins in. */
    const char *expected = plan.traits & MARKS_CONCURRENTLY ? "s0t0r1s1t1r1s1" : "s0t0r1s1t1r2";
    CU_ASSERT_NSTRING_EQUAL(diary.events, expected, strlen(expected));
    CU_ASSERT(plan.traits & MARKS_CONCURRENTLY || strlen(diary.events) == strlen(expected));
    vm_stop(&vm);
  }
}

struct contest {
  pthread_mutex_t vm_lock;
  size_t resumes; /* under that lock */
  atomic_size_t stops, stale_returns;
};

static void count_stop(struct brg_mutator *requester) {
  ((struct contest *)vm_of(requester)->test)->stops++;
}

/* Calls that take the library's locks would hang if it held one around the hook. */
static void resume_under_the_vm_lock(struct brg_mutator *requester) {
  struct contest *contest = vm_of(requester)->test;
  pthread_mutex_lock(&contest->vm_lock);
  brg_mutator_set_name(requester, "resumed");
  contest->resumes += brg_heap_stats(brg_mutator_heap(requester)).collections > 0;
  pthread_mutex_unlock(&contest->vm_lock);
}

static void *collect_again_at_once(void *argument) {
  struct vm *vm = argument;
  struct contest *contest = vm->test;
  struct vm_thread thread;
  vm_attach(vm, &thread);
  for (size_t round = 0; round < scaled(10000); round++) {
    uint64_t before = brg_heap_stats(vm->heap).full_collections;
    brg_collect(thread.mutator);
    contest->stale_returns += brg_heap_stats(vm->heap).full_collections == before;
  }
  brg_detach(thread.mutator);
  return NULL;
}

static void test_a_resumed_mutator_may_collect_while_a_hook_holds_a_lock(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct contest contest = {PTHREAD_MUTEX_INITIALIZER};
    struct vm vm = {{.before_stop = count_stop, .after_resume = resume_under_the_vm_lock},
                    .test = &contest};
    vm_start(&vm, plan, "heap-max=32M,workers=1");
    pthread_t first = start_thread(collect_again_at_once, &vm);
    vm_join(&vm, start_thread(collect_again_at_once, &vm));
    vm_join(&vm, first);
    CU_ASSERT(contest.stops == 2 * scaled(10000) && contest.resumes == contest.stops);
    CU_ASSERT_EQUAL(contest.stale_returns, 0);
    vm_stop(&vm);
  }
}

/* A table whose values live for as long as their keys do. */
enum { ENTRIES = 64 };
struct table {
  struct entry {
    brg_ref key, value;
    bool traced;
  } entries[ENTRIES];
};

static void visit_value(void *entry, struct brg_visitor *visitor) {
  brg_visit(visitor, &((struct entry *)entry)->value);
}

static void trace_value(struct brg_worker *worker, struct brg_packet *packet) {
  brg_trace_roots(worker, visit_value, packet->words[0].pointer);
}

static void find_live_keys(struct brg_worker *worker, struct brg_packet *packet) {
  static const struct brg_packet_kind tracing = {"value", trace_value};
  struct table *table = packet->words[0].pointer;
  for (struct entry *entry = table->entries; entry < table->entries + ENTRIES; entry++) {
    if (!entry->key || entry->traced || !brg_survivor(worker, entry->key)) continue;
    entry->traced = brg_spawn(worker, &(struct brg_packet){&tracing, {{.pointer = entry}}});
    return; /* the sentinel runs again once that has drained */
  }
}

static void sweep_table(struct brg_worker *worker, struct brg_packet *packet) {
  struct table *table = packet->words[0].pointer;
  for (struct entry *entry = table->entries; entry < table->entries + ENTRIES; entry++)
    *entry = (struct entry){brg_survivor(worker, entry->key), entry->traced ? entry->value : NULL};
}

static struct brg_bucket *add_before_release(struct brg_heap *heap,
                                             const struct brg_bucket_spec *spec) {
  struct brg_bucket *bucket = brg_bucket_create(brg_heap_schedule(heap), spec, NULL);
  CU_ASSERT(bucket &&
            brg_bucket_wait_for(brg_heap_bucket(heap, BRG_BUCKET_RELEASE), bucket, NULL) == BRG_OK);
  return bucket;
}

static void declare_buckets(struct brg_heap *heap, struct table *table) {
  static const struct brg_packet_kind finding = {"keys", find_live_keys},
                                      sweeping = {"sweep", sweep_table};
  struct brg_bucket_spec values = {"values", brg_heap_bucket(heap, BRG_BUCKET_TRACE),
                                   .sentinel = {&finding, {{.pointer = table}}}};
  struct brg_bucket_spec sweep = {"sweep", add_before_release(heap, &values),
                                  .start = {&sweeping, {{.pointer = table}}}};
  add_before_release(heap, &sweep);
}

static size_t count_intact(const struct table *table, size_t depth) {
  size_t count = 0;
  for (size_t i = 0; i < ENTRIES; i++) {
    const struct entry *entry = &table->entries[i];
    count += entry->key && entry->key->number == i && entry->value &&
             vm_length(entry->value->slots[1]) == depth;
  }
  return count;
}

static void test_a_bucket_of_the_vm_can_trace_and_ask_what_survived(void) {
  enum { DEPTH = 100 };
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct table table = {0};
    struct vm vm = {.pool = pool_with(&eager_policy, 3)};
    vm_start(&vm, plan, "heap-max=16M,heap-min=4M,verify=on");
    declare_buckets(vm.heap, &table);
    /* Each value holds a list and the previous entry's key, except where the chain is cut. */
    for (size_t i = 0; i < ENTRIES; i++) {
      brg_ref value = table.entries[i].value = vm_new(&vm.main, 2, 0);
      value->slots[0] = i == ENTRIES / 4 ? NULL : vm.global;
      vm_grow(&vm.main, &value->slots[1], DEPTH, NODE_BYTES);
      vm.global = table.entries[i].key = vm_new(&vm.main, i % 8 ? 0 : 2000, i);
    }
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).collections, 0);
    for (int round = 0; round < 3; round++) {
      vm_churn(&vm.main, 8 * MIB, KIB);
      CU_ASSERT_EQUAL(count_intact(&table, DEPTH), ENTRIES - ENTRIES / 4);
      CU_ASSERT_PTR_EQUAL(table.entries[ENTRIES - 1].key, vm.global);
    }
    vm.global = NULL;
    brg_collect(vm.main.mutator);
    CU_ASSERT_EQUAL(count_intact(&table, DEPTH), 0);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, 0);
    vm_stop(&vm);
    brg_pool_destroy(vm.pool);
  }
}

static void sweep_slot(struct brg_worker *worker, struct brg_packet *packet) {
  brg_ref *slot = packet->words[0].pointer;
  *slot = brg_survivor(worker, *slot);
}

static const struct brg_packet_kind sweeping_slot = {"slot", sweep_slot};

static void do_nothing(struct brg_mutator *mutator, brg_ref object, void *data) {
  (void)mutator, (void)object, (void)data;
}

static void test_an_added_bucket_runs_just_after_the_one_it_names(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "workers=2");
    brg_ref early = vm_new(&vm.main, 0, 7), late = early;
    struct brg_packet first = {&sweeping_slot, {{.pointer = &early}}},
                      second = {&sweeping_slot, {{.pointer = &late}}};
    CU_ASSERT(brg_heap_add_bucket(vm.heap, BRG_BUCKET_FINALIZE, second, NULL) &&
              brg_heap_add_bucket(vm.heap, BRG_BUCKET_WEAK, first, NULL));
    struct brg_error error;
    CU_ASSERT(!brg_heap_add_bucket(vm.heap, BRG_BUCKET_RELEASE, first, &error) &&
              error.status == BRG_INVALID);
    CU_ASSERT(!brg_heap_add_bucket(vm.heap, BRG_BUCKET_WEAK, (struct brg_packet){0}, NULL));
    CU_ASSERT(brg_finalize(vm.main.mutator, late, (struct brg_finalizer){do_nothing}) == BRG_OK);
    brg_collect(vm.main.mutator);
    CU_ASSERT(!early && late && late->number == 7);
    vm_stop(&vm);
  }
}

static bool sweep_out_of_order(struct plan plan, bool early) {
  struct vm vm = {0};
  vm_start(&vm, plan, "workers=1");
  struct brg_bucket_spec spec = {"table", .start = {&sweeping_slot, {{.pointer = &vm.global}}}};
  if (early) {
    add_before_release(vm.heap, &spec);
  } else {
    spec.after = brg_heap_bucket(vm.heap, BRG_BUCKET_FINALIZE);
    brg_bucket_create(brg_heap_schedule(vm.heap), &spec, NULL);
  }
  brg_collect(vm.main.mutator);
  return true;
}

static bool sweep_early(struct plan plan) { return sweep_out_of_order(plan, true); }
static bool sweep_late(struct plan plan) { return sweep_out_of_order(plan, false); }

static void test_a_bucket_that_asks_out_of_order_is_named(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct child early = run_child(sweep_early, plan), late = run_child(sweep_late, plan);
    CU_ASSERT(early.status != 0 && late.status != 0);
    CU_ASSERT(strstr(early.errors, "'table' calls brg_survivor, but may run before") != NULL);
    CU_ASSERT(strstr(late.errors, "'table' calls brg_survivor, but may run after") != NULL);
  }
}

static atomic_uint visitors_ready;
static atomic_bool slot_visited;

/* The flag is relaxed, so that ThreadSanitizer sees only the order that a visit itself gives. */
static void visit_in_turn(void *slot, struct brg_visitor *visitor) {
  bool first = visitors_ready++ == 0;
  await_at_least(&visitors_ready, 2);
  while (!first && !atomic_load_explicit(&slot_visited, memory_order_relaxed)) sched_yield();
  brg_visit(visitor, slot);
  atomic_store_explicit(&slot_visited, true, memory_order_relaxed);
}

static void trace_twice(struct brg_worker *worker, struct brg_packet *packet) {
  if (packet->words[1].number++ == 0 && !brg_spawn(worker, packet)) return;
  brg_trace_roots(worker, visit_in_turn, packet->words[0].pointer);
}

static void test_two_workers_may_visit_one_slot(void) {
  static const struct brg_packet_kind twice = {"twice", trace_twice};
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {.pool = pool_with(&eager_policy, 2)};
    vm_start(&vm, plan, "heap-max=8M");
    brg_ref list = NULL;
    vm_grow(&vm.main, &list, 10, NODE_BYTES);
    struct brg_bucket_spec spec = {"twice", brg_heap_bucket(vm.heap, BRG_BUCKET_TRACE),
                                   .start = {&twice, {{.pointer = &list}}}};
    add_before_release(vm.heap, &spec);
    visitors_ready = 0;
    slot_visited = false;
    brg_collect(vm.main.mutator);
    CU_ASSERT(vm_length(list) == 10 && brg_heap_stats(vm.heap).live_objects == 10);
    vm_stop(&vm);
    brg_pool_destroy(vm.pool);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_hooks_run_in_order_on_the_requesting_thread),
      BRG_TEST(test_a_resumed_mutator_may_collect_while_a_hook_holds_a_lock),
      BRG_TEST(test_a_bucket_of_the_vm_can_trace_and_ask_what_survived),
      BRG_TEST(test_an_added_bucket_runs_just_after_the_one_it_names),
      BRG_TEST(test_a_bucket_that_asks_out_of_order_is_named),
      BRG_TEST(test_two_workers_may_visit_one_slot),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
