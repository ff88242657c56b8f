#include "scheduler/machine.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scheduler/support.h"

#define NO_LIMIT UINT64_MAX

static bool read_file(const char *directory, const char *name, char *text, size_t capacity) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/%s", directory, name) >= (int)sizeof path) return false;
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  ssize_t length = read(file, text, capacity - 1);
  close(file);
  text[length > 0 ? length : 0] = '\0';
  return length > 0;
}

/* The file's word number `index`. The kernel writes "max" or "-1" for no limit. */
static uint64_t read_number(const char *directory, const char *name, int index) {
  char text[64], *rest = text, *word = NULL;
  if (!read_file(directory, name, text, sizeof text)) return NO_LIMIT;
  for (int i = 0; i <= index; i++) word = strsep(&rest, " ");
  return word && isdigit((unsigned char)*word) ? strtoull(word, NULL, 10) : NO_LIMIT;
}

static uint64_t cpu_limit(const char *directory, bool v2) {
  uint64_t quota = read_number(directory, v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
  if (quota == NO_LIMIT) return NO_LIMIT;
  uint64_t period = read_number(directory, v2 ? "cpu.max" : "cpu.cfs_period_us", v2);
  return period == NO_LIMIT || period == 0 ? NO_LIMIT : brg_saturating_sub(quota, 1) / period + 1;
}

static uint64_t memory_limit(const char *directory, bool v2) {
  return read_number(directory, v2 ? "memory.max" : "memory.limit_in_bytes", 0);
}

static bool lists(char *controllers, const char *controller) {
  for (const char *name; (name = strsep(&controllers, ","));)
    if (strcmp(name, controller) == 0) return true;
  return false;
}

static uint64_t tightest(const char *root, const char *controller,
                         uint64_t (*limit_in)(const char *directory, bool v2)) {
  char text[4096], *lines = text;
  if (!read_file(root, "proc/self/cgroup", text, sizeof text)) return NO_LIMIT;
  uint64_t limit = NO_LIMIT;
  for (char *group; (group = strsep(&lines, "\n"));) { /* id:controllers:group */
    strsep(&group, ":");
    char *controllers = strsep(&group, ":");
    if (!group) continue;
    bool v2 = !*controllers;
    if (!v2 && !lists(controllers, controller)) continue;
    if (strcmp(group, "/") == 0) *group = '\0';
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
      *end = '\0';
      char directory[PATH_MAX];
      (void)snprintf(directory, sizeof directory, "%s/sys/fs/cgroup/%s%s", root,
                     v2 ? "." : controller, group);
      limit = brg_min(limit, limit_in(directory, v2));
    }
  }
  return limit;
}

uint64_t brg_cgroup_cpus(const char *root) { return tightest(root, "cpu", cpu_limit); }

uint64_t brg_cgroup_memory_bytes(const char *root) {
  return tightest(root, "memory", memory_limit);
}

unsigned brg_machine_cpus(void) {
  cpu_set_t sets[8]; /* the kernel supports at most 8,192 CPUs */
  int allowed = sched_getaffinity(0, sizeof sets, sets) == 0 ? CPU_COUNT_S(sizeof sets, sets) : 1;
  return (unsigned)brg_min((uint64_t)allowed, brg_cgroup_cpus(""));
}

uint64_t brg_machine_memory_bytes(void) {
  uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  return brg_min(physical, brg_cgroup_memory_bytes(""));
}
