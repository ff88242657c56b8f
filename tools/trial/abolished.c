/* The design that Brigade abolishes, for comparison only.
 *
 * Each worker must itself prepare its context in the first stage and release it in the last. New
 * work wakes everybody. A stage ends when every worker has parked: the last to park opens the next,
 * or, if a sleeper still has a duty, wakes them all again. As in Brigade, the thread that asks for
 * the round is one of the workers. Packets wait under one lock, so compare short rounds only. */
#include <stdio.h>

#include "scheduler/lock.h"
#include "scheduler/sleeper.h"
#include "scheduler/support.h"
#include "tools/trial/failure.h"
#include "tools/trial/play.h"

enum { CHUNK_NS = 50000 }; /* a task that may split is cut up in advance */
enum duty { NO_DUTY, PREPARE, RELEASE };

struct chunk {
  const struct task *task;
  uint32_t from, to;
};

struct member {
  _Alignas(BRG_CACHE_LINE) struct brg_sleeper sleeper;
  struct gang *gang;
  struct brg_thread thread;
  struct scratch scratch;
  enum duty duty; /* under the lock */
  bool listening; /* under the lock: parked, and not yet notified */
};

/* All under the lock. */
struct gang {
  _Alignas(BRG_CACHE_LINE) struct brg_lock lock;
  struct play *play;
  unsigned size, parked, duties;
  unsigned stage; /* the graph's stage_count for the release; one more between rounds */
  bool closing;
  uint64_t futile_wakeups;
  GArray *chunks[MAX_STAGES + 2]; /* the last two stay empty */
  struct member members[BRG_MAX_WORKERS];
};

static bool round_is_over(const struct gang *gang) {
  return gang->stage > gang->play->graph->stage_count;
}

static const char *stage_name(const struct gang *gang) {
  const struct graph *graph = gang->play->graph;
  return gang->stage < graph->stage_count ? graph->stages[gang->stage].name : "contexts";
}

/* Wakes the sleepers among the first `count` members, but for one that is just `parking`. */
static void notify_and_unlock(struct gang *gang, unsigned count, const struct member *parking) {
  struct member *woken[BRG_MAX_WORKERS], **end = woken;
  for (struct member *member = gang->members; member < gang->members + count; member++) {
    if (member == parking || !member->listening) continue;
    member->listening = false;
    *end++ = member;
  }
  const char *reason = round_is_over(gang) ? "done" : "work";
  brg_unlock(&gang->lock);
  for (struct member **member = woken; member < end; member++) {
    struct brg_sleeper *sleeper = &(*member)->sleeper;
    BRG_PROBE(notify, gang->play->source, brg_load_relaxed(&sleeper->thread), reason);
    if (brg_sleeper_claim(sleeper)) brg_futex_wake(&sleeper->state);
  }
}

static void notify_all(struct gang *gang) {
  notify_and_unlock(gang, gang->size, NULL);
  brg_lock(&gang->lock);
}

static void add_task(struct gang *gang, const struct task *task) {
  uint32_t step = (uint32_t)MAX(CHUNK_NS / MAX(task->piece_ns, 1), 1);
  for (uint32_t from = 0; from < task->pieces; from += step) {
    struct chunk chunk = {task, from, MIN(from + step, task->pieces)};
    g_array_append_val(gang->chunks[task->bucket], chunk);
  }
}

static void open_stage(struct gang *gang, unsigned stage) {
  const struct graph *graph = gang->play->graph;
  gang->stage = stage;
  if (round_is_over(gang)) return;
  BRG_PROBE(bucket_open, gang->play->source, stage_name(gang));
  if (stage < graph->stage_count)
    add_task(gang, graph_task(graph, stage_wave(&graph->stages[stage], 0)->root));
  if (stage > 0 && stage < graph->stage_count) return;
  for (unsigned i = 0; i < gang->size; i++) gang->members[i].duty = stage == 0 ? PREPARE : RELEASE;
  gang->duties = gang->size;
}

/* For the last worker to park, once all duties are done. */
static void advance(struct gang *gang) {
  const struct task *root =
      gang->stage < gang->play->graph->stage_count ? play_next_wave(gang->play, gang->stage) : NULL;
  if (root) {
    add_task(gang, root);
  } else {
    BRG_PROBE(bucket_drained, gang->play->source, stage_name(gang));
    open_stage(gang, gang->stage + 1);
  }
  notify_and_unlock(gang, round_is_over(gang) ? 1 : gang->size, NULL);
  brg_lock(&gang->lock);
}

static void do_duty(struct member *self) {
  struct gang *gang = self->gang;
  bool prepares = self->duty == PREPARE;
  const char *name = prepares ? "prepare own context" : "release own context";
  self->duty = NO_DUTY;
  gang->duties--;
  BRG_PROBE(packet_begin, gang->play->source, name, stage_name(gang));
  brg_unlock(&gang->lock);
  (prepares ? play_prepare : play_release)(gang->play, &self->scratch);
  BRG_PROBE(packet_end, gang->play->source, name);
  brg_lock(&gang->lock);
}

static void do_chunk(struct member *self) {
  struct gang *gang = self->gang;
  struct play *play = gang->play;
  GArray *chunks = gang->chunks[gang->stage];
  struct chunk chunk = g_array_index(chunks, struct chunk, chunks->len - 1);
  g_array_set_size(chunks, chunks->len - 1);
  const struct task *task = chunk.task;
  const char *name = play->graph->names->pdata[task->name];
  BRG_PROBE(packet_begin, play->source, name, stage_name(gang));
  brg_unlock(&gang->lock);
  for (uint32_t piece = chunk.from; piece < chunk.to; piece++)
    play_piece(play, task, piece, task->leases ? &self->scratch : NULL);
  BRG_PROBE(packet_end, play->source, name);
  brg_lock(&gang->lock);
  if (chunk.from > 0 || task->children == 0) return;
  for (uint32_t i = 0; i < task->children; i++)
    add_task(gang, graph_task(play->graph, task->first_child + i));
  notify_all(gang);
}

/* A worker counts as parked until it has the lock again. */
static void park(struct member *self, uint64_t packets) {
  struct gang *gang = self->gang;
  const char *role = self == gang->members ? "runner" : "helper";
  bool last = ++gang->parked == gang->size && !round_is_over(gang);
  brg_sleeper_announce(&self->sleeper);
  self->listening = true;
  notify_and_unlock(gang, last ? gang->size : 0, self);
  BRG_PROBE(park, gang->play->source, role, packets);
  brg_sleeper_wait(&self->sleeper);
  BRG_PROBE(unpark, gang->play->source, role);
  brg_lock(&gang->lock);
  gang->parked--;
}

/* With the lock. Returns when the round is over for the first member, and at closing for others. */
static void work(struct member *self) {
  struct gang *gang = self->gang;
  uint64_t packets = 0;
  for (bool woken = false; !(self == gang->members ? round_is_over(gang) : gang->closing);) {
    if (self->duty != NO_DUTY || gang->chunks[gang->stage]->len > 0) {
      (self->duty != NO_DUTY ? do_duty : do_chunk)(self);
      packets++;
    } else if (gang->parked + 1 == gang->size && gang->duties == 0 && !round_is_over(gang)) {
      advance(gang);
    } else {
      gang->futile_wakeups += woken && packets == 0;
      park(self, packets);
      packets = 0;
      woken = true;
    }
  }
}

static void *run_member(void *argument) {
  struct member *self = argument;
  brg_lock(&self->gang->lock);
  work(self);
  brg_unlock(&self->gang->lock);
  return NULL;
}

void play_on_abolished(struct play *play) {
  struct gang *gang = brg_allocate_lines(1, sizeof *gang, NULL);
  if (!gang) refuse("out of memory");
  play->source = brg_probe_new_source();
  gang->play = play;
  gang->size = settings_workers(&play->trial->settings);
  gang->stage = play->graph->stage_count + 1;
  for (unsigned i = 0; i <= gang->stage; i++)
    gang->chunks[i] = g_array_new(false, false, sizeof(struct chunk));
  for (unsigned i = 0; i < gang->size; i++) {
    struct member *member = &gang->members[i];
    member->gang = gang;
    char name[24];
    (void)snprintf(name, sizeof name, "worker-%u", i);
    if (i > 0) trial_start_thread(&member->thread, name, run_member, member);
  }

  while (play_next_round(play)) {
    play_begin_pause(play);
    brg_lock(&gang->lock);
    open_stage(gang, 0);
    notify_all(gang);
    work(gang->members);
    play->totals.futile_wakeups = gang->futile_wakeups;
    brg_unlock(&gang->lock);
    play_end_pause(play);
  }

  brg_lock(&gang->lock);
  gang->closing = true;
  notify_and_unlock(gang, gang->size, NULL);
  for (unsigned i = 1; i < gang->size; i++) brg_thread_join(&gang->members[i].thread);
  for (unsigned i = 0; i <= gang->stage; i++) g_array_unref(gang->chunks[i]);
  free(gang);
}
