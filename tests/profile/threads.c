/* Reports, fork and pauses, while other threads are recording. */
#include <glib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/profile/fixture.h"

struct crowd {
  struct vm vm;
  pthread_t threads[4];
  atomic_uint started;
  atomic_bool stop;
};

static void *churn_until_stopped(void *argument) {
  struct crowd *crowd = argument;
  struct vm_thread self;
  vm_attach(&crowd->vm, &self);
  site = "churn";
  for (crowd->started++; !crowd->stop; brg_poll(self.mutator)) {
    vm_churn(&self, 16 * KIB, 256);
    brg_external_allocated(self.mutator, &self, 700);
    brg_external_freed(crowd->vm.heap, &self, 700);
    brg_blocking_begin(self.mutator);
    usleep(100);
    brg_blocking_end(self.mutator);
  }
  return NULL;
}

static void start_crowd(struct crowd *crowd, struct plan plan, const char *options) {
  start_profiled(&crowd->vm, plan, options);
  for (size_t i = 0; i < 4; i++) crowd->threads[i] = start_thread(churn_until_stopped, crowd);
  brg_blocking_begin(crowd->vm.main.mutator);
  await_at_least(&crowd->started, 4);
  brg_blocking_end(crowd->vm.main.mutator);
}

static void stop_crowd(struct crowd *crowd) {
  crowd->stop = true;
  for (size_t i = 0; i < 4; i++) vm_join(&crowd->vm, crowd->threads[i]);
  vm_stop(&crowd->vm);
}

static void check_reports_while_running(struct plan plan, bool exact, size_t spike,
                                        size_t reports) {
  struct crowd crowd = {0};
  struct vm *vm = &crowd.vm;
  start_crowd(&crowd, plan, exact ? "profile-exact=on" : "profile-interval=32K");
  int64_t allocated = 0;
  for (size_t i = 1; i <= reports; i++) {
    site = "small"; /* less than fills a buffer */
    vm_new(&vm->main, 0, 0);
    if (i == reports / 2) {
      site = "spike";
      vm_grow(&vm->main, &vm->global, spike / (4 * KIB), 4 * KIB);
      vm->global = NULL;
    }
    json_auto_t *report = request_report(vm);
    CU_ASSERT(amount(report, NULL, "allocated") >= allocated);
    allocated = amount(report, NULL, "allocated");
    if (exact) CU_ASSERT_EQUAL(amount(report, "small", "objects"), (int64_t)i);
    if (i < reports / 2) continue;
    CU_ASSERT(amount(report, "spike", "peak") > (int64_t)spike / 4);
    CU_ASSERT(amount(report, "spike", "peak") > amount(report, NULL, "peak") / 10 * 9);
  }
  stop_crowd(&crowd);
}

static void test_reports_on_request_are_whole_and_blame_a_brief_spike(void) {
  size_t spike = sanitized ? 24 * MIB : 100 * MIB, reports = sanitized ? 20 : 100;
  check_reports_while_running(default_plan, false, spike, reports);
  check_reports_while_running(default_plan, true, spike, reports);
  for (struct plan plan = {0}; next_plan(&plan, sanitized ? MARKS_CONCURRENTLY : COLLECTS);)
    check_reports_while_running(plan, true, 24 * MIB, 10);
}

struct visit {
  struct vm *vm;
  pthread_barrier_t together;
};

static void *visit_briefly(void *argument) {
  struct visit *visit = argument;
  struct vm_thread self;
  vm_attach(visit->vm, &self);
  site = "visitor";
  vm_grow(&self, &self.roots[0], 10, NODE_BYTES);
  brg_blocking_begin(self.mutator);
  int last = pthread_barrier_wait(&visit->together);
  brg_blocking_end(self.mutator);
  if (last) brg_collect(self.mutator);
  return NULL;
}

static void test_records_outlive_their_threads_however_many(void) {
  enum { AT_ONCE = 70, WAVES = 3 };
  struct vm vm = {.pool = pool_with(&eager_policy, 3)};
  start_profiled(&vm, default_plan, "profile-exact=on");
  struct visit visit = {&vm};
  pthread_barrier_init(&visit.together, NULL, AT_ONCE);
  for (size_t wave = 0; wave < WAVES; wave++) {
    pthread_t threads[AT_ONCE];
    for (size_t i = 0; i < AT_ONCE; i++) threads[i] = start_thread(visit_briefly, &visit);
    for (size_t i = 0; i < AT_ONCE; i++) vm_join(&vm, threads[i]);
  }
  brg_collect(vm.main.mutator);
  json_auto_t *report = request_report(&vm);
  CU_ASSERT_EQUAL(amount(report, "visitor", "objects"), (int64_t)WAVES * AT_ONCE * 10);
  CU_ASSERT_EQUAL(amount(report, "visitor", "now"), 0);
  vm_stop(&vm);
  brg_pool_destroy(vm.pool);
}

/* As a VM's own finalizer thread might: it is not attached, so no pause stops it. */
static void *free_and_report_unattached(void *argument) {
  struct crowd *crowd = argument;
  while (!crowd->stop) {
    brg_external_freed(crowd->vm.heap, crowd, 900);
    if (brg_profile_write(crowd->vm.heap, "aside", NULL)) return crowd;
    usleep(200);
  }
  return NULL;
}

static void test_a_forked_child_goes_on_in_a_file_of_its_own(void) {
  struct crowd crowd = {0};
  struct vm *vm = &crowd.vm;
  start_crowd(&crowd, default_plan, "profile-exact=on,workers=1");
  pthread_t outsider = start_thread(free_and_report_unattached, &crowd);
  site = "parent";
  vm_grow(&vm->main, &vm->global, 100, NODE_BYTES);
  for (size_t i = 0; i < 10; i++) {
    site = "shared";
    brg_external_allocated(vm->main.mutator, &crowd, 900);
    pid_t child = fork();
    if (child == 0) {
      site = "child";
      for (size_t j = 0; j < 5000; j++) { /* enough to wait for a grace period */
        brg_external_allocated(vm->main.mutator, vm, 64);
        brg_external_freed(vm->heap, vm, 64);
      }
      brg_collect(vm->main.mutator);
      _exit(brg_profile_write(vm->heap, NULL, NULL));
    }
    int status = -1;
    brg_blocking_begin(vm->main.mutator);
    waitpid(child, &status, 0);
    brg_blocking_end(vm->main.mutator);
    CU_ASSERT_EQUAL(status, 0);
    g_autofree char *path = g_strdup_printf("profile.%d", child);
    json_auto_t *report = read_report(path);
    CU_ASSERT_EQUAL(amount(report, "child", "objects"), 5000);
    CU_ASSERT_EQUAL(amount(report, "parent", "now"), 3200);
  }
  CU_ASSERT(access("profile", F_OK) != 0);
  CU_ASSERT_EQUAL(amount_now(vm, "child", "objects"), 0);
  crowd.stop = true;
  CU_ASSERT_PTR_NULL(vm_join(vm, outsider));
  stop_crowd(&crowd);
}

static _Thread_local bool lingers;
static atomic_uint lingering;
static atomic_bool others_ended, was_overtaken;

/* Holds a thread up with a record in its hands, for long enough that another could free it. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_cds_lfht_del(void *table, void *node);
int __wrap_cds_lfht_del(void *table, void *node) {
  if (lingers) {
    lingering++;
    for (size_t i = 0; i < 200 && !others_ended; i++) usleep(1000);
    was_overtaken = others_ended;
  }
  return __real_cds_lfht_del(table, node);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void *free_slowly(void *argument) {
  struct vm *vm = argument;
  struct vm_thread self;
  vm_attach(vm, &self);
  lingers = true;
  brg_external_freed(vm->heap, vm, 1);
  return NULL;
}

static void test_a_record_is_not_freed_under_a_thread_that_has_found_it(void) {
  struct vm vm = {0};
  start_profiled(&vm, default_plan, "profile-exact=on,workers=1");
  site = "block";
  brg_external_allocated(vm.main.mutator, &vm, 1);
  pthread_t slow = start_thread(free_slowly, &vm);
  await_at_least(&lingering, 1);
  brg_external_freed(vm.heap, &vm, 1);
  for (size_t i = 0; i < 5000; i++) { /* enough for ended records to be freed */
    brg_external_allocated(vm.main.mutator, &slow, 1);
    brg_external_freed(vm.heap, &slow, 1);
  }
  others_ended = true;
  vm_join(&vm, slow);
  CU_ASSERT(!was_overtaken);
  vm_stop(&vm);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_reports_on_request_are_whole_and_blame_a_brief_spike),
      BRG_TEST(test_records_outlive_their_threads_however_many),
      BRG_TEST(test_a_forked_child_goes_on_in_a_file_of_its_own),
      BRG_TEST(test_a_record_is_not_freed_under_a_thread_that_has_found_it),
      {0}};
  enter_scratch_folder();
  return brg_test_main(argc, argv, tests);
}
