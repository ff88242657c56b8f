#include "probes/stamp.h"

#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* A thread's CPU time and its name each take a system call, which costs more than the rest of an
 * event. So they are read only when the last reading is this old. In between, the thread is assumed
 * to have run, which overstates its CPU time by less than CPU_TIME_LIFE_NS. */
enum { CPU_TIME_LIFE_NS = 50 * 1000, NAME_LIFE_NS = 10 * 1000 * 1000 };

struct thread_facts {
  uint32_t process, thread; /* 0 before the thread's first event */
  char name[16];
  uint64_t name_expires_ns;
  uint64_t cpu_expires_ns;
  uint64_t off_cpu_ns; /* the monotonic clock less the CPU clock, at the last reading */
  uint64_t cpu_ns;     /* the latest that an event has carried */
};

/* Initial-exec, because the other models may call malloc on first use. */
static _Thread_local struct thread_facts self __attribute__((tls_model("initial-exec")));

static uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

struct brg_stamp brg_stamp_now(struct brg_probe_source source) {
  if (!self.thread) {
    self.process = (uint32_t)getpid();
    self.thread = (uint32_t)gettid();
  }
  uint64_t now = read_clock(CLOCK_MONOTONIC);
  if (now >= self.name_expires_ns) {
    prctl(PR_GET_NAME, self.name);
    self.name_expires_ns = now + NAME_LIFE_NS;
  }
  if (now >= self.cpu_expires_ns) {
    self.off_cpu_ns = now - read_clock(CLOCK_THREAD_CPUTIME_ID);
    self.cpu_expires_ns = now + CPU_TIME_LIFE_NS;
  }
  if (now - self.off_cpu_ns > self.cpu_ns) self.cpu_ns = now - self.off_cpu_ns;
  return (struct brg_stamp){.source = (uint64_t)self.process << 32 | source.number,
                            .thread = self.thread,
                            .thread_name = self.name,
                            .cpu_ns = self.cpu_ns};
}

void brg_stamp_forget_thread(void) { self = (struct thread_facts){0}; }
