#include "tools/trial/play.h"

#include <inttypes.h>

#include "scheduler/platform.h"
#include "scheduler/support.h"
#include "tools/trial/failure.h"
#include "tools/trial/faults.h"
#include "tools/trial/machine.h"

#define RELAXED(operation, ...) atomic_##operation##_explicit(__VA_ARGS__, memory_order_relaxed)

enum { PIECES_PER_HEARTBEAT = 1024, LEAST_PIECE_NS = 1000 };

/* ---- Checks ---- */

static void expect_progress(const struct play *play) {
  failure_expect_progress(10 * play->graph->work_ns);
}

static uint64_t pieces_done(struct play *play, size_t bucket) {
  return RELAXED(load, &play->stages[bucket].pieces_done);
}

void play_check_open(struct play *play, unsigned bucket) {
  const struct stage *stages = play->graph->stages;
  for (unsigned other = 0; other < play->graph->stage_count; other++) {
    if ((stages[bucket].after & brg_bit(other)) &&
        pieces_done(play, other) != stage_pieces(&stages[other]))
      fail("bucket '%s' opened before '%s' had drained", stages[bucket].name, stages[other].name);
    if ((stages[other].after & brg_bit(bucket)) && pieces_done(play, other) > 0)
      fail("bucket '%s' opened before '%s' had drained", stages[other].name, stages[bucket].name);
  }
}

void play_piece(struct play *play, const struct task *task, uint32_t piece,
                struct scratch *scratch) {
  if (piece == 0) play_check_open(play, task->bucket);
  if (scratch && RELAXED(exchange, &scratch->in_use, true)) fail("a context has two holders");
  if (scratch && !scratch->prepared) fail("a context was leased but not prepared");
  faults_maybe_preempt();
  machine_work(task->piece_ns);
  if (scratch) {
    scratch->uses++;
    RELAXED(store, &scratch->in_use, false);
  }
  if (++play->runs[task->first_piece + piece] != play->round)
    fail("a packet of bucket '%s' ran twice", play->graph->stages[task->bucket].name);
  if ((RELAXED(fetch_add, &play->stages[task->bucket].pieces_done, 1) + 1) % PIECES_PER_HEARTBEAT ==
      0)
    expect_progress(play);
}

const struct task *play_next_wave(struct play *play, unsigned bucket) {
  const struct stage *stage = &play->graph->stages[bucket];
  unsigned *wave = &play->stages[bucket].wave;
  if (pieces_done(play, bucket) != stage_wave(stage, *wave)->pieces)
    fail("the sentinel of bucket '%s' ran before it had drained", stage->name);
  if (*wave + 1 == stage->waves->len) return NULL;
  return graph_task(play->graph, stage_wave(stage, ++*wave)->root);
}

void play_prepare(struct play *play, struct scratch *scratch) {
  if (scratch->prepared) fail("a context was prepared twice");
  machine_work(play->graph->prepare_ns);
  scratch->prepared = true;
  RELAXED(fetch_add, &play->unreleased_contexts, 1);
}

void play_release(struct play *play, struct scratch *scratch) {
  if (!scratch->prepared) fail("a context was released twice, or never prepared");
  if (RELAXED(load, &scratch->in_use)) fail("a context was released while it was in use");
  scratch->prepared = false;
  scratch->uses = 0;
  machine_work(play->graph->release_ns);
  RELAXED(fetch_sub, &play->unreleased_contexts, 1);
}

static void check_round(struct play *play) {
  for (uint32_t piece = 0; piece < play->graph->pieces; piece++)
    if (play->runs[piece] != play->round) fail("the round ended before a packet had run");
  if (RELAXED(load, &play->unreleased_contexts) != 0)
    fail("the round ended before a context had been released");
  for (unsigned i = 0; i < play->graph->stage_count; i++) {
    RELAXED(store, &play->stages[i].pieces_done, 0);
    play->stages[i].wave = 0;
  }
}

/* ---- Timing ---- */

static uint64_t gap_ns(const struct trial *trial) {
  return (uint64_t)(1000 * trial->settings.gap_us);
}

bool play_next_round(struct play *play) {
  check_round(play);
  bool warm = play->round == play->trial->warm_ups, over = play->round == play->rounds;
  if (warm || over) {
    play->totals.wakeups = faults_wakeups();
    play->totals.cpu_ns = machine_cpu_ns() - play->gaps * gap_ns(play->trial);
  }
  if (warm) play->after_warm_up = play->totals;
  if (over) return false;
  play->round++;
  expect_progress(play);
  return true;
}

void play_begin_pause(struct play *play) {
  machine_work(gap_ns(play->trial));
  play->gaps++;
  BRG_PROBE(stop_request, play->source, "", 0);
  play->pause_began_ns = brg_now_ns();
}

void play_end_pause(struct play *play) {
  uint64_t length_ns = brg_now_ns() - play->pause_began_ns;
  BRG_PROBE(resume, play->source, length_ns);
  if (play->round > play->trial->warm_ups)
    g_array_index(play->pauses, uint64_t, play->round - play->trial->warm_ups - 1) += length_ns;
}

static int compare_times(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

static struct outcome summarise(struct play *play) {
  guint rounds = play->pauses->len;
  g_array_sort(play->pauses, compare_times);
  const uint64_t *pauses = &g_array_index(play->pauses, uint64_t, 0);
  struct outcome outcome = {rounds, pauses[(rounds - 1) / 2],
                            pauses[brg_divide_up(UINT64_C(99) * rounds, 100) - 1]};
  for (guint i = 0; i < rounds; i++) outcome.mean_ns += (double)pauses[i] / rounds;
  struct totals from = play->after_warm_up, to = play->totals;
  outcome.cpu_ns = (double)brg_saturating_sub(to.cpu_ns, from.cpu_ns) / rounds;
  outcome.wakeups = (double)(to.wakeups - from.wakeups) / rounds;
  outcome.futile_wakeups = (double)(to.futile_wakeups - from.futile_wakeups) / rounds;
  outcome.steals = (double)(to.steals - from.steals) / rounds;
  return outcome;
}

static void play_rounds(void *argument) {
  struct play *play = argument;
  (play->trial->policy.policy ? play_on_brigade : play_on_abolished)(play);
}

void trial_start_thread(struct brg_thread *thread, const char *name, void *(*body)(void *),
                        void *argument) {
  if (!brg_thread_start(thread, name, body, argument))
    refuse("the system refuses to start a thread");
}

void trial_perform(const struct trial *trial, void (*body)(void *), void *argument) {
  failure_watch_trial(trial);
  faults_begin(&trial->settings);
  machine_run(&trial->settings, body, argument);
  failure_watch_trial(NULL);
}

struct outcome trial_run(const struct trial *trial) {
  guint rounds = (guint)trial->settings.rounds;
  uint64_t size_ns = MAX(trial->graph->work_ns, (uint64_t)trial->graph->pieces * LEAST_PIECE_NS);
  if (rounds == 0) rounds = (guint)CLAMP(100000000 / (size_ns + 1), 5, 200);
  struct play play = {.trial = trial,
                      .graph = trial->graph,
                      .rounds = rounds + trial->warm_ups,
                      .runs = g_new0(uint32_t, trial->graph->pieces),
                      .pauses = g_array_new(false, true, sizeof(uint64_t))};
  g_array_set_size(play.pauses, rounds);
  trial_perform(trial, play_rounds, &play);
  struct outcome outcome = summarise(&play);
  g_free(play.runs);
  g_array_unref(play.pauses);
  return outcome;
}
