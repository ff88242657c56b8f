/* In exact mode the peak is off by at most 1 KiB for each thread. The threads take turns, so that
 * the true peak is known. */
#include <semaphore.h>
#include <stdlib.h>

#include "plans/profile/gauge.h"
#include "tests/profile/fixture.h"

enum { THREADS = 3, BLOCKS = 64, BOUND = 1024 };

static const char *const names[] = {"a", "b", "c", "d"};

/* Allocates `bytes` off the heap, or on it if there is no address; below zero, frees them. */
struct step {
  const char *site, *address;
  int64_t bytes;
};

struct actor {
  struct vm *vm;
  pthread_t thread;
  sem_t go, done;
  struct step step;
};

static void *act(void *argument) {
  struct actor *actor = argument;
  struct vm_thread self;
  vm_attach(actor->vm, &self);
  for (;;) {
    brg_blocking_begin(self.mutator);
    sem_post(&actor->done);
    sem_wait(&actor->go);
    brg_blocking_end(self.mutator);
    struct step step = actor->step;
    site = step.site;
    if (step.bytes == 0) return NULL;
    if (step.bytes < 0)
      brg_external_freed(actor->vm->heap, step.address, (size_t)-step.bytes);
    else if (step.address)
      brg_external_allocated(self.mutator, step.address, (size_t)step.bytes);
    else
      brg_alloc_leaf(self.mutator, (size_t)step.bytes);
  }
}

struct stage {
  struct vm vm;
  struct actor actors[THREADS];
  int64_t held, used, peak, high_water; /* the truth */
};

static void open_stage(struct stage *stage) {
  start_profiled(&stage->vm, (struct plan){"nogc"}, "profile-exact=on,heap-max=16M");
  for (struct actor *actor = stage->actors; actor < stage->actors + THREADS; actor++) {
    actor->vm = &stage->vm;
    sem_init(&actor->go, 0, 0);
    sem_init(&actor->done, 0, 0);
    actor->thread = start_thread(act, actor);
    sem_wait(&actor->done);
  }
}

static void perform(struct stage *stage, size_t thread, struct step step) {
  stage->actors[thread].step = step;
  sem_post(&stage->actors[thread].go);
  sem_wait(&stage->actors[thread].done);
  stage->used += step.bytes;
  if (step.address) stage->held += step.bytes;
  if (stage->held > stage->peak) stage->peak = stage->held;
  if (stage->used > stage->high_water) stage->high_water = stage->used;
}

/* Returns the peak's error. */
static int64_t close_stage(struct stage *stage, int64_t threads) {
  json_auto_t *report = request_report(&stage->vm);
  int64_t error = llabs(amount(report, NULL, "peak") - stage->peak);
  CU_ASSERT(error <= threads * BOUND);
  CU_ASSERT(llabs(amount(report, NULL, "high_water") - stage->high_water) <= threads * BOUND);
  CU_ASSERT_EQUAL(amount(report, NULL, "now"), stage->used);
  for (struct actor *actor = stage->actors; actor < stage->actors + THREADS; actor++) {
    actor->step = (struct step){0};
    sem_post(&actor->go);
    vm_join(&stage->vm, actor->thread);
  }
  vm_stop(&stage->vm);
  return error;
}

static void test_the_bound_holds_whichever_thread_frees(void) {
  static const char blocks[BLOCKS];
  uint64_t random = brg_test_seed();
  int64_t errors = 0;
  for (size_t round = 0; round < (sanitized ? 12 : 30); round++) {
    struct stage stage = {0};
    open_stage(&stage);
    int64_t sizes[BLOCKS] = {0};
    uint64_t threads = 1 + round % THREADS, largest = (uint64_t)150 << round % 4;
    for (size_t i = 0; i < 200; i++) {
      size_t thread = brg_test_random(&random, threads), block = brg_test_random(&random, BLOCKS);
      const char *name = names[brg_test_random(&random, 4)];
      int64_t bytes = sizes[block] ? -sizes[block] : 1 + (int64_t)brg_test_random(&random, largest);
      sizes[block] += bytes;
      perform(&stage, thread, (struct step){name, &blocks[block], bytes});
      if (i % 8 == 0) perform(&stage, thread, (struct step){name, NULL, 48});
    }
    errors += close_stage(&stage, (int64_t)threads);
  }
  CU_ASSERT(errors > 0); /* or nothing was buffered */
}

static void test_the_bound_holds_when_frees_are_flushed_before_their_allocations(void) {
  static const char blocks[BLOCKS], large;
  struct stage stage = {0};
  open_stage(&stage);
  for (size_t i = 0; i < BLOCKS; i++) perform(&stage, 1, (struct step){"old", &blocks[i], 400});
  /* The first thread's signed sum stays near zero, while the second flushes every other free. */
  static const char fresh[BLOCKS];
  for (size_t i = 0; i < 15; i++) {
    perform(&stage, 0, (struct step){"fresh", &fresh[i], 400});
    perform(&stage, 0, (struct step){NULL, &blocks[i], -400});
    perform(&stage, 1, (struct step){NULL, &fresh[i], -400});
  }
  perform(&stage, 1, (struct step){"large", &large, 100000});
  perform(&stage, 1, (struct step){NULL, &large, -100000});
  json_auto_t *report = request_report(&stage.vm);
  CU_ASSERT_EQUAL(amount(report, "large", "peak"), 100000);
  CU_ASSERT_EQUAL(amount(report, "fresh", "now"), 0);
  close_stage(&stage, 2);
}

/* A thread can be delayed between the total and its share, for any number of peaks. */
static void test_shares_add_up_to_the_peak_however_late_they_are_changed(void) {
  enum { SHARES = 4, DELAYED = 8 };
  uint64_t random = brg_test_seed();
  struct brg_gauge gauge = {0};
  struct brg_share shares[SHARES] = {0};
  struct {
    size_t share;
    struct brg_peak_ticket ticket;
    int64_t bytes;
  } delayed[DELAYED] = {0}, *slot;
  struct {
    int64_t of[SHARES], total;
  } now = {0}, peak = {0};
  size_t wrong = 0;
  for (size_t i = 1; i <= 400000; i++) {
    slot = &delayed[brg_test_random(&random, DELAYED)];
    brg_share_add(&shares[slot->share], slot->ticket, slot->bytes);
    slot->share = brg_test_random(&random, SHARES);
    slot->bytes = (int64_t)brg_test_random(&random, 1000) - 350;
    slot->ticket = brg_gauge_add(&gauge, slot->bytes);
    now.of[slot->share] += slot->bytes;
    if ((now.total += slot->bytes) > peak.total) peak = now;
    if (i % 50) continue;
    for (slot = delayed; slot < delayed + DELAYED; slot->bytes = 0, slot++)
      brg_share_add(&shares[slot->share], slot->ticket, slot->bytes);
    for (size_t j = 0; j < SHARES; j++)
      wrong += brg_share_at_peak(&shares[j], brg_gauge_add(&gauge, 0)) != peak.of[j];
  }
  CU_ASSERT_EQUAL(wrong, 0);
  CU_ASSERT(brg_gauge_add(&gauge, 0).peaks > UINT16_MAX);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_the_bound_holds_whichever_thread_frees),
      BRG_TEST(test_the_bound_holds_when_frees_are_flushed_before_their_allocations),
      BRG_TEST(test_shares_add_up_to_the_peak_however_late_they_are_changed),
      {0}};
  enter_scratch_folder();
  return brg_test_main(argc, argv, tests);
}
