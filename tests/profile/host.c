/* The profiler in a program that has its own use for liburcu, and for signals. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <urcu/urcu-bp.h>

#include "tests/profile/fixture.h"

/* Enough for the table to be grown by several threads, and for ended blocks to be freed. */
enum { BLOCKS = 70000 };

static void allocate_and_free_blocks(struct vm *vm) {
  static const char addresses[BLOCKS];
  for (size_t i = 0; i < BLOCKS; i++) brg_external_allocated(vm->main.mutator, &addresses[i], 1);
  for (size_t i = 0; i < BLOCKS; i++) brg_external_freed(vm->heap, &addresses[i], 1);
  brg_external_allocated(vm->main.mutator, addresses, 1);
}

static void test_a_program_may_call_the_fork_hooks_of_liburcu(void) {
  struct vm vm = {0};
  start_profiled(&vm, default_plan, "profile-exact=on,workers=1");
  site = "block";
  (void)fflush(stdout);
  urcu_bp_before_fork();
  pid_t child = fork();
  if (child == 0) {
    urcu_bp_after_fork_child();
    brg_external_allocated(vm.main.mutator, &vm, 64);
    _exit(brg_profile_write(vm.heap, "child", NULL));
  }
  urcu_bp_after_fork_parent();
  int status = -1;
  waitpid(child, &status, 0);
  CU_ASSERT_EQUAL(status, 0);
  json_auto_t *report = read_report("child");
  CU_ASSERT_EQUAL(amount(report, "block", "now"), 64);
  vm_stop(&vm);
}

static void test_a_program_may_allocate_in_a_read_side_section(void) {
  struct vm vm = {0};
  start_profiled(&vm, default_plan, "profile-exact=on,workers=1");
  site = "block";
  urcu_bp_read_lock();
  allocate_and_free_blocks(&vm);
  urcu_bp_read_unlock();
  CU_ASSERT_EQUAL(amount_now(&vm, "block", "now"), 1);
  vm_stop(&vm);
}

static _Thread_local volatile bool is_own_thread;
static atomic_uint own_signals, stray_signals;
static atomic_bool enough;

static void count_signal(int signal) {
  (void)signal;
  ++*(is_own_thread ? &own_signals : &stray_signals);
}

static void *allocate_with_signals(void *mask) {
  is_own_thread = true;
  pthread_sigmask(SIG_UNBLOCK, mask, NULL);
  struct vm vm = {0};
  start_profiled(&vm, default_plan, "profile-exact=on,workers=1");
  site = "block";
  await_at_least(&own_signals, 1);
  allocate_and_free_blocks(&vm);
  vm_stop(&vm);
  enough = true;
  pthread_sigmask(SIG_BLOCK, mask, NULL);
  return NULL;
}

static void test_a_signal_is_handled_only_on_threads_of_the_program(void) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &mask, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART}, NULL);
  pthread_t thread = start_thread(allocate_with_signals, &mask);
  for (; !enough; usleep(1)) kill(getpid(), SIGUSR1);
  pthread_join(thread, NULL);
  CU_ASSERT_EQUAL(stray_signals, 0);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_program_may_call_the_fork_hooks_of_liburcu),
      BRG_TEST(test_a_program_may_allocate_in_a_read_side_section),
      BRG_TEST(test_a_signal_is_handled_only_on_threads_of_the_program),
      {0}};
  enter_scratch_folder();
  return brg_test_main(argc, argv, tests);
}
