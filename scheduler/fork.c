#include "scheduler/fork.h"

#include <string.h>

#include "scheduler/pool.h"
#include "scheduler/schedule.h"
#include "scheduler/support.h"
#include "scheduler/worker.h"

/* Aligned as the links of their members are, since a walk takes the head for one. */
static _Alignas(BRG_CACHE_LINE) CDS_LIST_HEAD(pools);
static _Alignas(BRG_CACHE_LINE) CDS_LIST_HEAD(schedules);
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;
static bool hooks_registered;

/* Relaxed in these two: there is no other thread. */

static void forget_helpers(struct brg_pool *pool) {
  memset(pool->helpers, 0, (pool->workers - 1) * sizeof *pool->helpers);
  memset((void *)pool->idle, 0, sizeof pool->idle);
  pool->starting = (struct brg_lock){0};
  brg_store_relaxed(&pool->started, 0);
  brg_store_relaxed(&pool->start_tried, false);
}

static void forget_visitors(struct brg_schedule *schedule) {
  for (unsigned seat = 0; seat < schedule->pool->workers; seat++)
    if (brg_load_relaxed(&schedule->seats[seat].taken))
      memset(&schedule->seats[seat], 0, offsetof(struct brg_worker, stats));
  brg_store_relaxed(&schedule->seated, 0);
  brg_store_relaxed(&schedule->searching, 0);
  brg_store_relaxed(&schedule->visitors, 0);
  schedule->parking.guest_lock = schedule->ready.adding = schedule->ready.taking =
      (struct brg_lock){0};
  schedule->parking.guests = NULL;
  brg_store_relaxed(&schedule->parking.guest_count, 0);
}

static void lock_lists(void) { pthread_mutex_lock(&lists_lock); }

static void unlock_lists(void) { pthread_mutex_unlock(&lists_lock); }

static void after_fork_in_child(void) {
  struct brg_pool *pool;
  cds_list_for_each_entry (pool, &pools, link) forget_helpers(pool);
  struct brg_schedule *schedule;
  cds_list_for_each_entry (schedule, &schedules, link) forget_visitors(schedule);
  unlock_lists();
}

/* A heap's hooks come later, so they run around these. */
static void register_hooks(void) {
  hooks_registered = pthread_atfork(lock_lists, unlock_lists, after_fork_in_child) == 0;
}

static void watch(struct cds_list_head *link, struct cds_list_head *list) {
  lock_lists();
  cds_list_add(link, list);
  unlock_lists();
}

static void forget(struct cds_list_head *link) {
  lock_lists();
  if (link->next) cds_list_del(link);
  unlock_lists();
}

enum brg_status brg_fork_watch_pool(struct brg_pool *pool, struct brg_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_hooks);
  if (!hooks_registered)
    return brg_fail(error, BRG_NO_MEMORY, "no memory to register the fork hooks");
  watch(&pool->link, &pools);
  return BRG_OK;
}

void brg_fork_forget_pool(struct brg_pool *pool) { forget(&pool->link); }

void brg_fork_watch_schedule(struct brg_schedule *schedule) { watch(&schedule->link, &schedules); }

void brg_fork_forget_schedule(struct brg_schedule *schedule) { forget(&schedule->link); }
