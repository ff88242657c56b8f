/* Threads, blocking regions, fibers and fork. */
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/libgc/client.h"

enum { THREADS = 4, LENGTH = 2000 };

struct node {
  struct node *next;
  size_t number;
};

static atomic_bool done;
static atomic_uint faults, ready;

static struct node *make_list(void) {
  struct node *list = NULL;
  for (size_t i = 1; i <= LENGTH; i++) {
    struct node *node = GC_malloc(sizeof *node + i % 5 * 24);
    *node = (struct node){list, i};
    list = node;
  }
  return list;
}

static void check_list(const struct node *list) {
  size_t left = LENGTH;
  for (; list && list->number == left; list = list->next) left--;
  faults += left != 0;
}

static void collect_and_churn(void) {
  GC_gcollect();
  churn(300000);
}

/* Runs `body` on several threads, and `turn` on this one. */
static void run_beside(void *(*body)(void *), void (*turn)(void), int turns) {
  pthread_t threads[THREADS];
  done = false;
  faults = ready = 0;
  for (size_t i = 0; i < THREADS; i++) GC_pthread_create(&threads[i], NULL, body, NULL);
  while (ready < THREADS) sched_yield();
  while (turns-- > 0) turn();
  done = true;
  for (size_t i = 0; i < THREADS; i++) GC_pthread_join(threads[i], NULL);
  CU_ASSERT_EQUAL(faults, 0);
}

static void *spin_with_signals_blocked(void *unused) {
  sigset_t all;
  sigfillset(&all);
  GC_pthread_sigmask(SIG_BLOCK, &all, NULL);
  struct node *list = make_list();
  for (ready++; !done; sched_yield()) check_list(list);
  return unused;
}

static void test_threads_that_make_no_calls_are_stopped(void) {
  run_beside(spin_with_signals_blocked, collect_and_churn, 30);
}

static void *count_under_lock(void *counter) {
  GC_word before = GC_get_gc_no();
  size_t seen = *(size_t *)counter;
  sched_yield();
  faults += GC_get_gc_no() != before || ++*(size_t *)counter != seen + 1;
  return NULL;
}

static void *use_everything(void *unused) {
  static size_t counter;
  for (ready++; !done;) {
    struct node *list = make_list();
    for (struct node *node = list; node; node = node->next) {
      void *volatile block = malloc(2000 + node->number);
      if (node->number % 16 == 0) GC_general_register_disappearing_link((void **)&node->next, list);
      GC_free(GC_malloc_uncollectable(node->number));
      free(block);
    }
    GC_call_with_alloc_lock(count_under_lock, &counter);
    check_list(list);
  }
  return unused;
}

static void test_threads_allocate_lock_and_call_malloc(void) {
  run_beside(use_everything, collect_and_churn, 30);
}

static void *fork_and_collect(void *list) {
  pid_t child = fork();
  if (child == 0) {
    GC_call_with_gc_active((GC_fn_type)(void (*)(void))collect_and_churn, NULL);
    check_list(list);
    _exit(faults != 0);
  }
  int status = 1;
  faults += waitpid(child, &status, 0) != child || status != 0;
  return NULL;
}

static void fork_both_ways(void) {
  fork_and_collect(make_list());
  GC_do_blocking(fork_and_collect, make_list());
}

static void test_a_child_goes_on_collecting(void) { run_beside(use_everything, fork_both_ways, 8); }

static atomic_uint allocations, ends;

/* These are too large for a thread's own free lists. */
static void *allocate_and_count(void *unused) {
  for (ready++; !done; allocations++) faults += !GC_malloc_atomic(3000);
  return unused;
}

/* Each thread may finish the allocation that it was stopped in. */
static void dawdle_at_the_end(GC_EventType event) {
  if (event != GC_EVENT_END) return;
  unsigned before = allocations;
  usleep(500);
  faults += allocations - before > THREADS;
  ends++;
}

static void test_allocation_waits_until_the_listener_has_heard_of_the_end(void) {
  GC_set_on_collection_event(dawdle_at_the_end);
  run_beside(allocate_and_count, fork_both_ways, 2);
  run_beside(allocate_and_count, GC_gcollect, 10);
  GC_set_on_collection_event(NULL);
  CU_ASSERT(ends >= 10);
}

static void *work_a_little(void *unused) {
  struct node *list = make_list();
  churn(100000);
  check_list(list);
  return unused;
}

static void *nap(void *unused) {
  for (ready++; !done;) {
    faults += usleep(1000) != 0; /* a signal would cut it short */
    GC_call_with_gc_active(work_a_little, NULL);
  }
  return unused;
}

static void *block(void *unused) {
  struct node *list = make_list();
  GC_do_blocking(nap, NULL);
  check_list(list);
  return unused;
}

static void test_a_blocked_thread_is_left_alone_and_keeps_its_roots(void) {
  run_beside(block, collect_and_churn, 30);
}

static void *collect_once(void *unused) {
  collect_and_churn();
  return unused;
}

static void *check_after_anothers_collection(void *list) {
  pthread_t thread;
  faults += GC_pthread_create(&thread, NULL, collect_once, NULL) || pthread_join(thread, NULL);
  check_list(list);
  return NULL;
}

static void test_the_argument_of_a_blocking_call_stays_alive(void) {
  faults = 0;
  for (int i = 0; i < 10; i++) GC_do_blocking(check_after_anothers_collection, make_list());
  CU_ASSERT_EQUAL(faults, 0);
}

static void *register_and_work(void *unused) {
  struct GC_stack_base base;
  faults += GC_get_stack_base(&base) != GC_SUCCESS || GC_thread_is_registered();
  faults += GC_register_my_thread(&base) != GC_SUCCESS;
  faults += GC_register_my_thread(&base) != GC_DUPLICATE;
  work_a_little(NULL);
  GC_unregister_my_thread();
  return unused;
}

static void *start_short_threads(void *unused) {
  for (ready++; !done;) {
    pthread_t thread;
    faults += pthread_create(&thread, NULL, register_and_work, NULL) || pthread_join(thread, NULL);
  }
  return unused;
}

static void test_threads_come_and_go(void) {
  run_beside(start_short_threads, collect_and_churn, 30);
}

static void *check_and_return(void *list) {
  check_list(list);
  return make_list();
}

static void test_arguments_and_results_stay_alive(void) {
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++)
    GC_pthread_create(&threads[i], NULL, check_and_return, make_list());
  for (int i = 0; i < 20; i++) collect_and_churn();
  for (size_t i = 0; i < THREADS; i++) {
    void *result = NULL;
    GC_pthread_join(threads[i], &result);
    check_list(result);
  }
  CU_ASSERT_EQUAL(faults, 0);
}

static void run_fiber(void) {
  struct node *list = make_list();
  for (int i = 0; i < 5; i++) collect_and_churn();
  check_list(list);
}

static void *set_bottom(void *base) {
  GC_set_stackbottom(NULL, base);
  return NULL;
}

static void test_a_fiber_announces_its_stack(void) {
  enum { BYTES = 1 << 20 };
  char *stack = malloc(BYTES);
  struct GC_stack_base own, other = {stack + BYTES};
  ucontext_t here, fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = BYTES};
  fiber.uc_link = &here;
  makecontext(&fiber, run_fiber, 0);
  GC_get_my_stackbottom(&own);
  GC_call_with_alloc_lock(set_bottom, &other);
  swapcontext(&here, &fiber);
  GC_call_with_alloc_lock(set_bottom, &own);
  CU_ASSERT_EQUAL(faults, 0);
  free(stack);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_threads_that_make_no_calls_are_stopped),
      BRG_TEST(test_threads_allocate_lock_and_call_malloc),
      BRG_TEST(test_a_child_goes_on_collecting),
      BRG_TEST(test_allocation_waits_until_the_listener_has_heard_of_the_end),
      BRG_TEST(test_a_blocked_thread_is_left_alone_and_keeps_its_roots),
      BRG_TEST(test_the_argument_of_a_blocking_call_stays_alive),
      BRG_TEST(test_threads_come_and_go),
      BRG_TEST(test_arguments_and_results_stay_alive),
      BRG_TEST(test_a_fiber_announces_its_stack),
      {0},
  };
  GC_set_handle_fork(1);
  return client_main(argc, argv, tests);
}
