#include "plans/profile/gauge.h"

#include "scheduler/support.h"

enum { PEAK_BITS = 16 };

/* Relaxed: the word orders the changes by itself, and `peaks` need only be near. */
struct brg_peak_ticket brg_gauge_add(struct brg_gauge *gauge, int64_t bytes) {
  uint64_t word = brg_load_relaxed(&gauge->word);
  for (;;) {
    uint64_t near = brg_load_relaxed(&gauge->peaks);
    int64_t below = (int64_t)(word >> PEAK_BITS) - bytes;
    uint64_t next =
        below < 0 ? (uint16_t)(word + 1)
                  : brg_min((uint64_t)below, UINT64_MAX >> PEAK_BITS) << PEAK_BITS | (uint16_t)word;
    /* Pairs with itself: `near` was read while the word had this value. */
    if (!brg_cas_acq_rel(&gauge->word, &word, next)) continue;
    if (below < 0) brg_add_relaxed(&gauge->peaks, 1);
    return (struct brg_peak_ticket){near + (uint64_t)(int16_t)(word - near)};
  }
}
