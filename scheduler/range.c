/* Loops that split only when another worker could use a part. */
#include <brigade/scheduler.h>

#include "scheduler/support.h"

/* Spawns the packet for [from, words[1]), and takes that off the running one. */
static void spawn_tail(struct brg_worker *worker, struct brg_packet *packet, uintptr_t from) {
  struct brg_packet tail = *packet;
  tail.words[0].number = from;
  if (brg_spawn(worker, &tail)) packet->words[1].number = from;
}

bool brg_range_next(struct brg_worker *worker, struct brg_packet *packet, uintptr_t step,
                    struct brg_range *piece) {
  uintptr_t from = packet->words[0].number;
  if (from >= packet->words[1].number) return false;
  BRG_CHECK("range.step", step > 0);
  uintptr_t steps = (packet->words[1].number - from - 1) / step + 1;
  if (steps > 1) {
    /* Even a packet that yields keeps one piece, so that any budget makes progress. */
    enum brg_advice advice = brg_worker_advice(worker, true);
    if (advice != BRG_CARRY_ON)
      spawn_tail(worker, packet, from + (advice == BRG_YIELD ? 1 : steps / 2) * step);
  }
  *piece = (struct brg_range){from, from + brg_min(step, packet->words[1].number - from)};
  packet->words[0].number = piece->to;
  return true;
}
