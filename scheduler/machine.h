/* How much of the machine this process may use. */
#pragma once

#include <stdint.h>

/* The CPUs of the affinity mask, or fewer if a cgroup's quota allows fewer. */
unsigned brg_machine_cpus(void);

/* Physical memory, or less if a cgroup allows less. */
uint64_t brg_machine_memory_bytes(void);

/* The tightest limits on the process's cgroups (v1 and v2) and their parents; UINT64_MAX where
 * there is none or it cannot be read. `root` stands before /proc and /sys. */
uint64_t brg_cgroup_cpus(const char *root);
uint64_t brg_cgroup_memory_bytes(const char *root);
