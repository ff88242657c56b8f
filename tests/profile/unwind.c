/* The profiler's unwinder agrees with backtrace(), or leaves the stack to it. */
#include "plans/profile/unwind.h"

#include <alloca.h>
#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>

#include "tests/profile/fixture.h"

enum { MOST_FRAMES = 256, SHAPES = 5 };

static struct brg_unwinder unwinder;
static uint64_t random_state;
static size_t agreed, declined, differed;

/* The innermost frames differ: they are the two calls here, and a sanitizer's wrapper. */
__attribute__((noinline)) static void compare(void) {
  static void *ours[MOST_FRAMES], *theirs[MOST_FRAMES];
  size_t count = brg_unwind(&unwinder, ours, MOST_FRAMES);
  size_t end = (size_t)backtrace(theirs, MOST_FRAMES), first = 0;
  while (first < end && theirs[first] != __builtin_return_address(0)) first++;
  if (count == 0)
    declined++;
  else if (count - 1 == end - first &&
           memcmp((void *)&ours[1], (void *)&theirs[first], (count - 1) * sizeof *ours) == 0)
    agreed++;
  else
    differed++;
}

static void descend(unsigned depth);

/* Keeps the frame, and what is in it, until the calls below have returned. */
#define DESCEND_KEEPING(place, depth) \
  descend(depth);                     \
  __asm__ volatile("" : : "r"(place) : "memory")

__attribute__((noinline)) static void with_a_large_frame(unsigned depth) {
  char room[40000];
  DESCEND_KEEPING(room, depth);
}

__attribute__((noinline)) static void with_a_varying_frame(unsigned depth) {
  char *room = alloca(1 + brg_test_random(&random_state, 500));
  DESCEND_KEEPING(room, depth);
}

__attribute__((noinline)) static void with_an_aligned_frame(unsigned depth) {
  _Alignas(128) char room[8];
  DESCEND_KEEPING(room, depth);
}

static int descend_to_compare(const void *a, const void *b) {
  (void)b;
  descend(*(const unsigned *)a);
  return 0;
}

static void descend(unsigned depth) {
  switch (depth-- ? brg_test_random(&random_state, SHAPES) : SHAPES) {
    case 0: with_a_large_frame(depth); break;
    case 1: with_a_varying_frame(depth); break;
    case 2: with_an_aligned_frame(depth); break;
    case 3: qsort((unsigned[]){depth, depth}, 2, sizeof depth, descend_to_compare); break;
    case 4: DESCEND_KEEPING(&depth, depth); break;
    default: compare();
  }
}

static void *descend_often(void *unused) {
  for (unsigned i = 0; i < 500; i++) descend(i % 16);
  return unused;
}

static void test_plain_stacks_are_unwound_alike(void) {
  random_state = brg_test_seed();
  agreed = declined = differed = 0;
  descend_often(NULL);
  pthread_join(start_thread(descend_often, NULL), NULL);
  CU_ASSERT_EQUAL(differed, 0);
#if defined(__x86_64__) && __GLIBC_PREREQ(2, 35)
  CU_ASSERT(agreed > declined / 4);
#endif
}

static void compare_in_handler(int number) {
  (void)number;
  compare();
}

static void test_odd_stacks_are_not_unwound_wrongly(void) {
  agreed = declined = differed = 0;
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = compare_in_handler}, NULL);
  raise(SIGUSR1);
  static char stack[256 << 10];
  static ucontext_t outside, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  coroutine.uc_link = &outside;
  makecontext(&coroutine, compare, 0);
  if (!sanitized) swapcontext(&outside, &coroutine);
  CU_ASSERT_EQUAL(agreed + declined, sanitized ? 1 : 2);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {BRG_TEST(test_plain_stacks_are_unwound_alike),
                                          BRG_TEST(test_odd_stacks_are_not_unwound_wrongly),
                                          {0}};
  return brg_test_main(argc, argv, tests);
}
