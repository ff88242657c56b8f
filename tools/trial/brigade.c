/* Plays a graph on Brigade's scheduler. */
#include <stdlib.h>

#include "scheduler/platform.h"
#include "scheduler/schedule.h"
#include "scheduler/support.h"
#include "tools/trial/failure.h"
#include "tools/trial/faults.h"
#include "tools/trial/machine.h"
#include "tools/trial/play.h"

struct player {
  struct play *play;
  struct brg_schedule *schedule;
  struct brg_bucket *buckets[MAX_STAGES];
  struct brg_context_set *contexts;
  struct brg_packet_kind *kinds; /* one for each of the graph's names */

  struct brg_thread guests[MAX_GUESTS];
  _Alignas(BRG_CACHE_LINE) _Atomic bool guests_must_go; /* the dismissal that follows orders it */
  _Atomic int64_t strays_outstanding;                   /* relaxed: read once the guests are gone */
};

static struct brg_packet packet_of(const struct player *player, const struct task *task) {
  return (struct brg_packet){&player->kinds[task->name], {{0}, {task->pieces}, {.constant = task}}};
}

static void queue(struct brg_worker *worker, const struct task *task, unsigned from_bucket) {
  struct player *player = brg_worker_owner(worker);
  struct brg_packet packet = packet_of(player, task);
  if (task->bucket == from_bucket ? !brg_spawn(worker, &packet)
                                  : brg_submit(player->buckets[task->bucket], packet) != BRG_OK)
    fail("a packet could not be queued");
}

static void run_task(struct brg_worker *worker, struct brg_packet *packet) {
  struct player *player = brg_worker_owner(worker);
  const struct task *task = packet->words[2].constant;
  struct scratch *scratch = task->leases ? brg_lease(worker, player->contexts) : NULL;
  for (struct brg_range piece; brg_range_next(worker, packet, 1, &piece);) {
    play_piece(player->play, task, (uint32_t)piece.from, scratch);
    for (uint32_t i = 0; piece.from == 0 && i < task->children; i++)
      queue(worker, graph_task(player->play->graph, task->first_child + i), task->bucket);
  }
}

static void run_sentinel(struct brg_worker *worker, struct brg_packet *packet) {
  struct player *player = brg_worker_owner(worker);
  const struct task *root = play_next_wave(player->play, (unsigned)packet->words[0].number);
  if (root) queue(worker, root, root->bucket);
}

static void prepare(struct brg_worker *worker, void *context) {
  play_prepare(((struct player *)brg_worker_owner(worker))->play, context);
}

static void release(struct brg_worker *worker, void *context) {
  play_release(((struct player *)brg_worker_owner(worker))->play, context);
}

static void require(bool succeeded, const struct brg_error *error) {
  if (!succeeded) refuse("%s", error->message);
}

static void declare(struct player *player) {
  static const struct brg_packet_kind sentinel = {"sentinel", run_sentinel};
  const struct graph *graph = player->play->graph;
  struct brg_error error;
  struct brg_bucket *last =
      brg_bucket_create(player->schedule, &(struct brg_bucket_spec){"contexts"}, &error);
  require(last, &error);
  for (unsigned i = 0; i < graph->stage_count; i++) {
    const struct stage *stage = &graph->stages[i];
    struct brg_bucket_spec spec = {
        .name = stage->name,
        .start = packet_of(player, graph_task(graph, stage_wave(stage, 0)->root)),
        .sentinel = {stage->waves->len > 1 ? &sentinel : NULL, {{i}}},
        .concurrent = stage->concurrent};
    player->buckets[i] = brg_bucket_create(player->schedule, &spec, &error);
    require(player->buckets[i], &error);
    BRG_FOR_EACH_BIT (earlier, stage->after) {
      require(!brg_bucket_wait_for(player->buckets[i], player->buckets[earlier], &error), &error);
    }
    require(!brg_bucket_wait_for(last, player->buckets[i], &error), &error);
  }
  struct brg_context_set_spec spec = {"copy", sizeof(struct scratch), prepare, release, last};
  player->contexts = brg_context_set_create(player->schedule, &spec, &error);
  require(player->contexts, &error);
}

/* ---- Guests ---- */

/* A packet from outside the graph, submitted at no particular moment. */
static void run_stray(struct brg_worker *worker, struct brg_packet *packet) {
  struct player *player = brg_worker_owner(worker);
  machine_work(100);
  play_check_open(player->play, (unsigned)packet->words[0].number);
  atomic_fetch_sub_explicit(&player->strays_outstanding, 1, memory_order_relaxed);
}

static void *be_guest(void *argument) {
  static const struct brg_packet_kind stray = {"stray", run_stray};
  struct player *player = argument;
  for (;;) {
    struct brg_ticket ticket = brg_schedule_ticket(player->schedule);
    unsigned bucket = (unsigned)(machine_random() * player->play->graph->stage_count);
    if (brg_submit(player->buckets[bucket], (struct brg_packet){&stray, {{bucket}}}) == BRG_OK)
      atomic_fetch_add_explicit(&player->strays_outstanding, 1, memory_order_relaxed);
    brg_schedule_work(player->schedule, (uint64_t)(machine_random() * 20000));
    if (brg_load_relaxed(&player->guests_must_go)) return NULL;
    brg_schedule_assist(player->schedule, ticket);
  }
}

static void send_guests_away(struct player *player) {
  brg_store_relaxed(&player->guests_must_go, true);
  brg_schedule_dismiss(player->schedule);
  for (unsigned i = 0; i < player->play->trial->settings.guests; i++)
    brg_thread_join(&player->guests[i]);
}

/* ---- Rounds ---- */

static void run_round(struct player *player) {
  struct play *play = player->play;
  const struct settings *settings = &play->trial->settings;
  for (bool over = false; !over;) {
    if (settings->forecast)
      brg_schedule_expect(
          player->schedule,
          (uint64_t)MIN(settings->forecast * (double)play->graph->pause_work_ns, 1e18));
    play_begin_pause(play);
    over = brg_schedule_run(player->schedule);
    play_end_pause(play);
    if (settings->guests) brg_schedule_dismiss(player->schedule);
  }
  struct brg_schedule_stats stats = brg_schedule_stats(player->schedule);
  play->totals.futile_wakeups = stats.futile_wakeups;
  play->totals.steals = stats.steals;
}

struct brg_pool *trial_create_pool(const struct trial *trial) {
  struct brg_error error;
  struct brg_pool_spec spec = {settings_workers(&trial->settings), (unsigned)trial->settings.cores,
                               trial->policy.policy, trial->policy.parameters};
  struct brg_pool *pool = brg_pool_create(&spec, &error);
  require(pool, &error);
  if (brg_pool_start(pool) < spec.workers - 1) refuse("the system refuses to start a thread");
  return pool;
}

void play_on_brigade(struct play *play) {
  const struct trial *trial = play->trial;
  struct brg_error error;
  struct brg_pool *pool = trial_create_pool(trial);
  struct player player = {play, .kinds = g_new(struct brg_packet_kind, play->graph->names->len)};
  for (guint i = 0; i < play->graph->names->len; i++)
    player.kinds[i] = (struct brg_packet_kind){play->graph->names->pdata[i], run_task};
  player.schedule = brg_schedule_create(pool, &(struct brg_schedule_spec){&player, true}, &error);
  require(player.schedule, &error);
  play->source = player.schedule->source;
  declare(&player);
  failure_watch_schedule(player.schedule);
  for (unsigned i = 0; i < trial->settings.guests; i++)
    trial_start_thread(&player.guests[i], "guest", be_guest, &player);

  while (play_next_round(play)) {
    /* The last round runs the strays that came after their bucket's turn. */
    if (play->round == play->rounds && trial->settings.guests) send_guests_away(&player);
    run_round(&player);
  }
  if (player.strays_outstanding != 0) fail("a submitted packet did not run exactly once");

  failure_watch_schedule(NULL);
  brg_schedule_destroy(player.schedule);
  faults_thaw();
  brg_pool_destroy(pool);
  g_free(player.kinds);
}
