/* The seam: the scheduler's blocking, time, threads, mappings and liburcu calls. A build that links
 * another implementation runs the same scheduler in virtual time, or with faults injected. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <urcu/wfcqueue.h>

uint64_t brg_now_ns(void);

/* One turn of a loop that waits for another thread. */
void brg_relax(void);
/* The same, when that thread may need this one's CPU. */
void brg_yield_cpu(void);

/* Sleeps if `*word` is `value`. May return for no reason. */
void brg_futex_wait(_Atomic uint32_t *word, uint32_t value);
/* The same, for at most `ns`. Only the collector uses it. */
void brg_futex_wait_for(_Atomic uint32_t *word, uint32_t value, uint64_t ns);
/* Wakes one sleeper. Does not touch `*word`, which may be gone by now. */
void brg_futex_wake(_Atomic uint32_t *word);
/* Only the collector uses it, to resume mutators. */
void brg_futex_wake_all(_Atomic uint32_t *word);

struct brg_thread {
  pthread_t handle;
};
/* The thread starts with all signals blocked, but for those of its own faults. */
bool brg_thread_start(struct brg_thread *thread, const char *name, void *(*body)(void *),
                      void *argument);
void brg_thread_join(struct brg_thread *thread);
/* The kernel's id of the calling thread. */
uint32_t brg_thread_id(void);
/* Where it is running, for now; negative if that is unknown. */
int brg_current_cpu(void);
/* Moves the caller to another of its CPUs, if it has one. It may come back later. */
void brg_leave_cpu(void);

/* Zeroed pages, which cost memory once touched; NULL if refused. Safe in a pause. */
void *brg_map(size_t bytes);
void brg_unmap(void *start, size_t bytes);

/* A FIFO of intrusive nodes. Any threads may add at once; only one at a time may take or move. */
struct brg_queue {
  struct __cds_wfcq_head head;
  struct cds_wfcq_tail tail;
};
void brg_queue_init(struct brg_queue *queue);
void brg_queue_add(struct brg_queue *queue, struct cds_wfcq_node *node);
/* Never waits: NULL if the queue is empty, or if an add is half done. */
struct cds_wfcq_node *brg_queue_take(struct brg_queue *queue);
/* Appends all of `from`, to which nobody may be adding. */
void brg_queue_move(struct brg_queue *to, struct brg_queue *from);
