#include "plans/refs/records.h"

#include <stdlib.h>

#include "plans/trace/trace.h"

enum { LEAST_CAPACITY = 64, CHECKED_AT_ONCE = 2048 };

bool brg_records_make_room(struct brg_records *records) {
  size_t capacity = 2 * records->count + LEAST_CAPACITY;
  bool full = records->count == records->capacity;
  if (!full && records->capacity / 8 <= capacity) return true;
  struct brg_record *all = reallocarray(records->all, capacity, sizeof *all);
  if (!all) return !full;
  records->all = all;
  records->capacity = capacity;
  return true;
}

static void check(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_trace *trace = brg_trace_of(worker);
  const struct brg_arena *arena = &trace->space->arena;
  struct brg_records *records = packet->words[2].pointer;
  bool any_dead = false, any_ordered_dead = false;
  for (struct brg_range piece; brg_range_next(worker, packet, CHECKED_AT_ONCE, &piece);) {
    for (struct brg_record *record = &records->all[piece.from]; record < &records->all[piece.to];
         record++) {
      brg_ref survivor = brg_trace_survivor(trace, record->object);
      record->dead = !survivor;
      any_dead |= record->dead;
      if (survivor) record->object = survivor;
      if (survivor || !record->ordered) continue;
      any_ordered_dead = true;
      /* It is about to be scanned while unmarked, and must not move under that scan. */
      struct brg_block *block = brg_block_at(arena, brg_offset_of(arena, record->object));
      if (block->condemned) brg_store_relaxed(&block->frozen, true);
    }
  }
  if (any_dead) brg_store_relaxed(&records->any_dead, true);
  if (any_ordered_dead) brg_store_relaxed(&records->any_ordered_dead, true);
}

bool brg_records_check(struct brg_worker *worker, struct brg_records *records, size_t from) {
  static const struct brg_packet_kind checking = {"check records", check};
  brg_store_relaxed(&records->any_dead, false);
  brg_store_relaxed(&records->any_ordered_dead, false);
  if (from == records->count) return false;
  brg_spawn_few(worker,
                &(struct brg_packet){&checking, {{from}, {records->count}, {.pointer = records}}});
  return true;
}

void brg_records_destroy(struct brg_records *records) { free(records->all); }
