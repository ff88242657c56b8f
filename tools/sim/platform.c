/* The scheduler's seam, and the trial's machine, on fibers. */
#include "scheduler/platform.h"

#include <glib.h>
#include <stdlib.h>

#include "probes/stamp.h"
#include "scheduler/support.h"
#include "tools/sim/cache.h"
#include "tools/sim/fiber.h"
#include "tools/trial/faults.h"

static struct thread {
  void *(*body)(void *);
  void *argument;
  char name[16];
  _Atomic uint32_t *waits_on; /* NULL unless it is in brg_futex_wait */
  uint64_t wait_number;
  _Atomic uint32_t ended;
} threads[MAX_FIBERS];

static const struct discipline *discipline = &timed_discipline;
static const struct settings *costs;
static uint64_t random_state, waits;
bool machine_watches_atomics;

void machine_set_discipline(const struct discipline *chosen) { discipline = chosen; }

void machine_run(const struct settings *settings, void (*body)(void *), void *argument) {
  costs = settings;
  random_state = settings->seed;
  threads[0] = (struct thread){.name = "runner"};
  fibers_reset();
  discipline->begin(settings);
  brg_listeners_steal = 1; /* see charge_steal */
  machine_watches_atomics = true;
  body(argument);
  machine_watches_atomics = false;
}

void machine_access(const volatile void *address, bool writes) {
  if (costs->preempt > 0) faults_maybe_preempt();
  discipline->access(address, writes);
}

void machine_work(uint64_t duration_ns) { discipline->work((double)duration_ns); }
void machine_sleep(uint64_t duration_ns) { discipline->sleep((double)duration_ns); }
double machine_random(void) { return next_random(&random_state); }

uint64_t machine_cpu_ns(void) {
  discipline->catch_up();
  double total = 0;
  for (unsigned fiber = 0; fiber < fiber_count; fiber++) total += discipline->cpu_ns(fiber);
  return (uint64_t)total;
}

/* ---- Probes, which the linker routes here ---- */

__typeof__(brg_stamp_now) simulated_stamp __asm__("__wrap_brg_stamp_now");
__typeof__(brg_emit_steal) charge_steal __asm__("__wrap_brg_emit_steal");
__typeof__(brg_emit_steal) real_emit_steal __asm__("__real_brg_emit_steal");

static bool stamped; /* the next reading of the clock is an event's, and so is free */

struct brg_stamp simulated_stamp(struct brg_probe_source source) {
  stamped = brg_loaded_provider != NULL;
  return (struct brg_stamp){source.number, brg_thread_id(), threads[current_fiber].name,
                            (uint64_t)discipline->cpu_ns(current_fiber)};
}

void charge_steal(struct brg_probe_source source, uint64_t victim, uint64_t packets) {
  discipline->work(costs->steal_ns);
  real_emit_steal(source, victim, packets);
}

/* ---- Time and threads ---- */

uint64_t brg_now_ns(void) {
  if (!stamped && discipline == &timed_discipline) discipline->work(costs->clock_ns);
  stamped = false;
  return (uint64_t)discipline->now_ns();
}

void brg_relax(void) { discipline->relax(); }
void brg_yield_cpu(void) { discipline->yield(); }

static void wait_on(_Atomic uint32_t *word, uint32_t value) {
  discipline->access(word, false);
  discipline->catch_up();
  if (*word != value) return;
  threads[current_fiber].waits_on = word;
  threads[current_fiber].wait_number = waits++;
  discipline->block();
}

static bool wake_longest_waiter(_Atomic uint32_t *word) {
  struct thread *first = NULL;
  for (struct thread *thread = threads; thread < threads + fiber_count; thread++)
    if (thread->waits_on == word && (!first || thread->wait_number < first->wait_number))
      first = thread;
  if (!first) return false;
  first->waits_on = NULL;
  discipline->unblock((unsigned)(first - threads));
  return true;
}

void brg_futex_wait(_Atomic uint32_t *word, uint32_t value) { wait_on(word, value); }

void brg_futex_wake(_Atomic uint32_t *word) {
  discipline->work(0);
  discipline->catch_up();
  wake_longest_waiter(word);
  discipline->work(0);
}

static void run_thread(void) {
  struct thread *self = &threads[current_fiber];
  self->body(self->argument);
  discipline->catch_up();
  self->ended = true;
  wake_longest_waiter(&self->ended);
  discipline->block();
}

bool brg_thread_start(struct brg_thread *thread, const char *name, void *(*body)(void *),
                      void *argument) {
  discipline->catch_up();
  unsigned fiber = fiber_create(run_thread);
  threads[fiber] = (struct thread){body, argument};
  g_strlcpy(threads[fiber].name, name, sizeof threads[fiber].name);
  thread->handle = fiber;
  discipline->unblock(fiber);
  return true;
}

void brg_thread_join(struct brg_thread *thread) { wait_on(&threads[thread->handle].ended, false); }

uint32_t brg_thread_id(void) { return current_fiber + 1; }

int brg_current_cpu(void) { return discipline->core(); }

/* Only the discipline places fibers. */
void brg_leave_cpu(void) {}

/* ---- Memory ---- */

void *brg_map(size_t bytes) { return brg_allocate_lines(1, bytes, NULL); }

/* Whether malloc reuses the address must make no difference. */
void brg_unmap(void *start, size_t bytes) {
  if (discipline == &timed_discipline) cache_forget(start, bytes);
  free(start);
}

/* ---- Queues ----
 * In the same steps as liburcu's, so that another thread can find an add half done. */

#define READ(place) (machine_access(&(place), false), (place))
#define BEFORE_WRITING(place) machine_access(&(place), true)

void brg_queue_init(struct brg_queue *queue) {
  queue->head.node.next = NULL;
  queue->tail.p = &queue->head.node;
}

static void append(struct brg_queue *queue, struct cds_wfcq_node *first,
                   struct cds_wfcq_node *last) {
  BEFORE_WRITING(queue->tail.p);
  struct cds_wfcq_node *previous = queue->tail.p;
  queue->tail.p = last;
  BEFORE_WRITING(previous->next);
  previous->next = first;
}

void brg_queue_add(struct brg_queue *queue, struct cds_wfcq_node *node) {
  node->next = NULL;
  append(queue, node, node);
}

struct cds_wfcq_node *brg_queue_take(struct brg_queue *queue) {
  struct cds_wfcq_node *first = READ(queue->head.node.next);
  if (!first) return NULL;
  BEFORE_WRITING(queue->tail.p);
  if (queue->tail.p == first) {
    brg_queue_init(queue);
    return first;
  }
  struct cds_wfcq_node *second = READ(first->next);
  if (!second) return NULL;
  queue->head.node.next = second;
  return first;
}

void brg_queue_move(struct brg_queue *to, struct brg_queue *from) {
  struct cds_wfcq_node *first = from->head.node.next, *last = from->tail.p;
  brg_queue_init(from);
  if (first) append(to, first, last);
}
