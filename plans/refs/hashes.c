#include "plans/refs/hashes.h"

#include <stdlib.h>

#include "plans/trace/trace.h"

/* The cell that leads to the object's record, or the empty one where it would. Neighbours in
 * the heap get neighbouring cells, and so share cache lines; the odd step keeps them together. */
static size_t *cell_for(const struct brg_hashes *hashes, brg_ref object) {
  enum { NEIGHBOURS = 32 };
  size_t granule = (uintptr_t)object / BRG_GRANULE;
  for (size_t i = brg_mix(granule / NEIGHBOURS) + granule % NEIGHBOURS;; i += NEIGHBOURS + 1) {
    size_t *cell = &hashes->cells[i & (hashes->cell_count - 1)];
    if (!*cell ||
        (*cell <= hashes->records.count && hashes->records.all[*cell - 1].object == object))
      return cell;
  }
}

/* Leaves room for one more. */
static bool update_index(struct brg_hashes *hashes) {
  size_t count = hashes->records.count;
  if (2 * (hashes->cells_used + count - hashes->indexed) >= hashes->cell_count ||
      (!hashes->indexed && hashes->cells_used)) {
    size_t cell_count = (size_t)8 << (63 - __builtin_clzll(count | 16));
    size_t *cells = calloc(cell_count, sizeof *cells);
    if (!cells) return false;
    free(hashes->cells);
    hashes->cells = cells;
    hashes->cell_count = cell_count;
    hashes->cells_used = hashes->indexed = 0;
  }
  while (hashes->indexed < count) {
    size_t *cell = cell_for(hashes, hashes->records.all[hashes->indexed++].object);
    hashes->cells_used += !*cell;
    *cell = hashes->indexed;
  }
  return true;
}

static uint64_t recorded_hash(struct brg_hashes *hashes, brg_ref object) {
  struct brg_records *records = &hashes->records;
  if (!update_index(hashes)) return 0;
  size_t position = *cell_for(hashes, object);
  if (position) return records->all[position - 1].hash;
  if (!brg_records_make_room(records)) return 0;
  uint64_t hash = brg_mix(2 * hashes->issued++ + 1); /* odd, so unlike any address */
  records->all[records->count++] = (struct brg_record){.object = object, .hash = hash};
  return hash;
}

uint64_t brg_hash_of_movable(struct brg_hashes *hashes, brg_ref object) {
  brg_lock(&hashes->records.lock);
  uint64_t hash = recorded_hash(hashes, object);
  brg_unlock(&hashes->records.lock);
  return hash;
}

bool brg_hashes_advance(struct brg_worker *worker, struct brg_hashes *hashes) {
  struct brg_records *records = &hashes->records;
  size_t from = brg_trace_of(worker)->full ? 0 : records->old;
  if (!hashes->checked) {
    hashes->checked = true;
    if (brg_records_check(worker, records, from)) return true;
  }
  size_t kept = from;
  for (size_t i = from; i < records->count; i++)
    if (!records->all[i].dead) records->all[kept++] = records->all[i];
  records->old = records->count = kept;
  hashes->indexed = brg_min(hashes->indexed, from);
  return false;
}

void brg_hashes_destroy(struct brg_hashes *hashes) {
  brg_records_destroy(&hashes->records);
  free(hashes->cells);
}
