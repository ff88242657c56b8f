#include "scheduler/fork.h"

#include <string.h>

#include "scheduler/pool.h"
#include "scheduler/schedule.h"
#include "scheduler/worker.h"

/* Relaxed throughout: there is no other thread. */

void brg_pool_forget_threads(struct brg_pool *pool) {
  memset(pool->helpers, 0, (pool->workers - 1) * sizeof *pool->helpers);
  memset((void *)pool->idle, 0, sizeof pool->idle);
  pool->starting = (struct brg_lock){0};
  brg_store_relaxed(&pool->started, 0);
  brg_store_relaxed(&pool->start_tried, false);
}

void brg_schedule_forget_threads(struct brg_schedule *schedule) {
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
