/* The seam on Linux. */
#include "scheduler/platform.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <urcu/arch.h>

uint64_t brg_now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void brg_relax(void) { caa_cpu_relax(); }

void brg_yield_cpu(void) { sched_yield(); }

/* Keeps errno: a VM may wait here between a system call and its look at the result. */
static void futex(_Atomic uint32_t *word, int operation, uint32_t value,
                  const struct timespec *timeout) {
  int saved = errno;
  syscall(SYS_futex, word, operation, value, timeout);
  errno = saved;
}

void brg_futex_wait(_Atomic uint32_t *word, uint32_t value) {
  futex(word, FUTEX_WAIT_PRIVATE, value, NULL);
}

void brg_futex_wait_for(_Atomic uint32_t *word, uint32_t value, uint64_t ns) {
  futex(word, FUTEX_WAIT_PRIVATE, value,
        &(struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)});
}

void brg_futex_wake(_Atomic uint32_t *word) { futex(word, FUTEX_WAKE_PRIVATE, 1, NULL); }

void brg_futex_wake_all(_Atomic uint32_t *word) {
  futex(word, FUTEX_WAKE_PRIVATE, INT32_MAX, NULL);
}

bool brg_thread_start(struct brg_thread *thread, const char *name, void *(*body)(void *),
                      void *argument) {
  /* A fault whose signal is blocked kills the process without calling the VM's handler. */
  static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  bool started = pthread_create(&thread->handle, NULL, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (started) pthread_setname_np(thread->handle, name);
  return started;
}

void brg_thread_join(struct brg_thread *thread) { pthread_join(thread->handle, NULL); }

uint32_t brg_thread_id(void) { return (uint32_t)gettid(); }

int brg_current_cpu(void) { return sched_getcpu(); }

void brg_leave_cpu(void) {
  enum { MOST_CPUS = 8192 }; /* the kernel's limit */
  cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE], others[MOST_CPUS / CPU_SETSIZE];
  int cpu = brg_current_cpu();
  if (cpu < 0 || sched_getaffinity(0, sizeof allowed, allowed) != 0) return;
  memcpy(others, allowed, sizeof others);
  CPU_CLR_S((size_t)cpu, sizeof others, others);
  if (sched_setaffinity(0, sizeof others, others) == 0)
    sched_setaffinity(0, sizeof allowed, allowed);
}

void *brg_map(size_t bytes) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

void brg_unmap(void *start, size_t bytes) {
  if (start) munmap(start, bytes);
}

void brg_queue_init(struct brg_queue *queue) { __cds_wfcq_init(&queue->head, &queue->tail); }

void brg_queue_add(struct brg_queue *queue, struct cds_wfcq_node *node) {
  cds_wfcq_node_init(node);
  cds_wfcq_enqueue(&queue->head, &queue->tail, node);
}

struct cds_wfcq_node *brg_queue_take(struct brg_queue *queue) {
  struct cds_wfcq_node *node = __cds_wfcq_dequeue_nonblocking(&queue->head, &queue->tail);
  return node == CDS_WFCQ_WOULDBLOCK ? NULL : node;
}

void brg_queue_move(struct brg_queue *to, struct brg_queue *from) {
  __cds_wfcq_splice_nonblocking(&to->head, &to->tail, &from->head, &from->tail);
}
