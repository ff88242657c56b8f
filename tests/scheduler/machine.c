/* What the scheduler asks of the system: limits, read from mock cgroup files, and threads. */
#include "scheduler/machine.h"

#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "scheduler/platform.h"
#include "tests/scheduler/fixture.h"

#define NONE UINT64_MAX
#define MIB_256 268435456
#define V1 "sys/fs/cgroup/memory/"
#define V2 "sys/fs/cgroup/"

static const char in_v1[] = "5:cpu,cpuacct:/a/b\n4:memory:/a/b\n1:name=systemd:/c\n";
static const char in_v2[] = "0::/a/b\n";

static const struct mock {
  const char *membership;
  const char *files[3][2];
  uint64_t memory, cpus;
} mocks[] = {
    {in_v2, {{V2 "a/b/memory.max", "268435456\n"}}, MIB_256, NONE},
    {in_v2, {{V2 "a/b/memory.max", "max\n"}, {V2 "a/memory.max", "268435456\n"}}, MIB_256, NONE},
    {in_v2, {{V2 "a/b/memory.max", "999999999\n"}, {V2 "memory.max", "268435456"}}, MIB_256, NONE},
    {in_v2, {{V2 "a/b/memory.max", "max\n"}, {V2 "a/b/cpu.max", "max 100000\n"}}, NONE, NONE},
    {in_v2, {{V2 "a/b/memory.max/unreadable", ""}, {V2 "a/cpu.max", ""}}, NONE, NONE},
    {in_v2, {{V2 "a/b/cpu.max", "250000 100000\n"}}, NONE, 3},
    {in_v2, {{V2 "a/b/cpu.max", "400000 100000\n"}, {V2 "a/cpu.max", "1000 100000\n"}}, NONE, 1},
    {"0::/\n", {{V2 "memory.max", "268435456\n"}}, MIB_256, NONE},
    {in_v1, {{V1 "a/b/memory.limit_in_bytes", "268435456\n"}}, MIB_256, NONE},
    {in_v1,
     {{V1 "a/b/memory.limit_in_bytes", "9223372036854771712\n"},
      {V1 "a/memory.limit_in_bytes", "268435456\n"}},
     MIB_256,
     NONE},
    {in_v1,
     {{V2 "cpu/a/b/cpu.cfs_quota_us", "-1\n"},
      {V2 "cpu/a/cpu.cfs_quota_us", "200000\n"},
      {V2 "cpu/a/cpu.cfs_period_us", "100000\n"}},
     NONE,
     2},
    {"nonsense", {{V2 "memory.max", "268435456\n"}}, NONE, NONE},
};

static void write_file(const char *root, const char *name, const char *text) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0700);
  }
  FILE *file = fopen(path, "we");
  BRG_CHECK("test.file", file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

static void the_tightest_limit_of_a_cgroup_and_its_parents_holds(void) {
  for (const struct mock *mock = mocks; mock < mocks + BRG_COUNT_OF(mocks); mock++) {
    char root[] = "cgroup-XXXXXX";
    CU_ASSERT_PTR_NOT_NULL_FATAL(mkdtemp(root));
    CU_ASSERT_EQUAL(brg_cgroup_memory_bytes(root), NONE);
    write_file(root, "proc/self/cgroup", mock->membership);
    for (size_t i = 0; i < BRG_COUNT_OF(mock->files) && mock->files[i][0]; i++)
      write_file(root, mock->files[i][0], mock->files[i][1]);
    CU_ASSERT_EQUAL(brg_cgroup_memory_bytes(root), mock->memory);
    CU_ASSERT_EQUAL(brg_cgroup_cpus(root), mock->cpus);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  }
}

static void workers_follow_the_affinity_mask(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  CU_ASSERT_EQUAL_FATAL(sched_setaffinity(0, sizeof one, &one), 0);
  struct brg_pool *pool = brg_pool_create(NULL, NULL);
  CU_ASSERT_EQUAL(brg_pool_workers(pool), 1);
  brg_pool_destroy(pool);
}

static void *read_signal_mask(void *mask) {
  pthread_sigmask(SIG_BLOCK, NULL, mask);
  return NULL;
}

static void a_helper_takes_no_signals_but_those_of_its_faults(void) {
  sigset_t mask;
  struct brg_thread thread;
  CU_ASSERT_FATAL(brg_thread_start(&thread, "helper", read_signal_mask, &mask));
  brg_thread_join(&thread);
  CU_ASSERT(sigismember(&mask, SIGINT) && sigismember(&mask, SIGCHLD));
  CU_ASSERT(!sigismember(&mask, SIGSEGV) && !sigismember(&mask, SIGBUS));
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(the_tightest_limit_of_a_cgroup_and_its_parents_holds),
      BRG_TEST(workers_follow_the_affinity_mask),
      BRG_TEST(a_helper_takes_no_signals_but_those_of_its_faults),
      {0}};
  return brg_test_main(argc, argv, tests);
}
