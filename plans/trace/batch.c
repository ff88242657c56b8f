#include "plans/trace/batch.h"

#include "plans/trace/visit.h"

/* Marks are ordered as in <brigade/marking.h>. Whether an object is marked, or a leaf, is as
 * hard to predict as a coin, so these loops compute where others would branch. */

enum {
  CLUSTER_SAMPLES = 16,
  CLUSTER_BYTES = BRG_MARK_WORD_BYTES / 4,
  PARTNER_SAMPLES = 8,
  SAMPLES_PER_MEETING = 4,
  LINE_WORDS = BRG_CACHE_LINE / sizeof(uint64_t),
};

/* Offsets. Each way of marking leaves in it those of special blocks. */
struct batch {
  uintptr_t *first, *end;
};

static uintptr_t word_of(uintptr_t offset) { return offset / BRG_MARK_WORD_BYTES; }
static uint64_t bit_of(uintptr_t offset) { return brg_bit(offset / BRG_GRANULE); }

static uint64_t load_word(const uint64_t *marks, uintptr_t offset) {
  return __atomic_load_n(&marks[word_of(offset)], __ATOMIC_RELAXED);
}

/* Fetches the words all at once, from memory or from other CPUs. */
static void prepare_to_write(const uint64_t *marks, struct batch batch) {
  for (const uintptr_t *next = batch.first; next != batch.end; next++) {
#ifdef __x86_64__
    /* Compilers emit it only with -mprfchw. */
    __asm__ volatile("prefetchw (%0)" : : "r"(&marks[word_of(*next)]));
#else
    __builtin_prefetch(&marks[word_of(*next)], 1);
#endif
  }
}

static bool is_clustered(const struct brg_marker *marker) {
  size_t count = brg_marker_deferred(marker), together = 0;
  if (count <= CLUSTER_SAMPLES) return false;
  for (size_t i = 0; i < CLUSTER_SAMPLES; i++) {
    const uintptr_t *pair = &marker->deferred[i * (count - 1) / CLUSTER_SAMPLES];
    together += !brg_is_far(pair[0], pair[1], CLUSTER_BYTES);
  }
  return together >= CLUSTER_SAMPLES * 3 / 4;
}

static struct batch mark_clustered(struct brg_visitor *visitor, struct batch batch) {
  struct brg_visitor local = *visitor; /* so that it can live in registers */
  struct batch special = {batch.first, batch.first};
  for (const uintptr_t *next = batch.first; next != batch.end; next++) {
    uintptr_t offset = *next;
    if (word_of(offset) != local.held_index) {
      if (brg_is_special(&local, offset)) {
        *special.end++ = offset;
        continue;
      }
      brg_hold_marks(&local, offset);
    }
    brg_mark_held(&local, offset);
  }
  brg_merge_visitor(visitor, &local);
  return special;
}

/* It is inlined so that each of the last two costs nothing where it is NULL or false. */
BRG_INLINE struct batch mark_scattered(struct brg_visitor *visitor, struct batch batch,
                                       const uint64_t *objects, bool shared) {
  _Static_assert(BRG_SCANNED == 0 && BRG_LEAF == 1, "route - 1 is a mask");
  const struct brg_visitor local = *visitor;
  brg_ref *top = local.top;
  struct batch special = {batch.first, batch.first};
  for (const uintptr_t *next = batch.first; next != batch.end; next++) {
    uintptr_t offset = *next;
    uint64_t route = local.routes[offset / BRG_BLOCK_BYTES];
    if (BRG_UNLIKELY(route == BRG_BLOCK_SPECIAL)) {
      *special.end++ = offset;
      continue;
    }
    uint64_t old = load_word(local.marks, offset), bit = bit_of(offset);
    if (objects) bit &= objects[word_of(offset)];
    if (shared)
      __atomic_fetch_or(&local.marks[word_of(offset)], bit, __ATOMIC_RELEASE);
    else
      __atomic_store_n(&local.marks[word_of(offset)], old | bit, __ATOMIC_RELAXED);
    *top = (brg_ref)(local.base + offset);
    top += (bit & ~old & (route - 1)) != 0;
  }
  visitor->top = top;
  return special;
}

/* A write takes the cache line from other CPUs, so only what nobody has marked gets one. */
static struct batch mark_beside_others(struct brg_visitor *visitor, struct batch batch) {
  const struct brg_visitor local = *visitor;
  struct batch unmarked = {batch.first, batch.first};
  if (local.partners_marks)
    for (const uintptr_t *next = batch.first; next != batch.end; next++)
      brg_prefetch(&local.partners_marks[word_of(*next)]);
  for (const uintptr_t *next = batch.first; next != batch.end; next++) {
    uintptr_t offset = *unmarked.end = *next;
    unmarked.end += !(brg_marks_at(&local, word_of(offset)) & bit_of(offset));
  }
  prepare_to_write(local.marks, unmarked);
  return local.shared ? mark_scattered(visitor, unmarked, NULL, true)
                      : mark_scattered(visitor, unmarked, NULL, false);
}

static struct batch mark_alone(struct brg_visitor *visitor, struct batch batch) {
  prepare_to_write(visitor->marks, batch);
  return visitor->objects ? mark_scattered(visitor, batch, visitor->objects, false)
                          : mark_scattered(visitor, batch, NULL, false);
}

/* Each look at the partner's marks takes a cache line from it, so a few references are tried first.
 * What slips through is scanned twice, and soon leads to more of what the partner has. */
static bool meets_partner(const struct brg_visitor *visitor, struct batch batch) {
  size_t count = (size_t)(batch.end - batch.first), samples = 0, met = 0;
  for (size_t i = 0; i < count; i += count / PARTNER_SAMPLES + 1, samples++) {
    uintptr_t offset = batch.first[i];
    met += (load_word(visitor->partners_marks, offset) & ~load_word(visitor->marks, offset) &
            bit_of(offset)) != 0;
  }
  return met * SAMPLES_PER_MEETING >= samples;
}

/* Marks cost far less to fetch in a stream than one by one. So each meeting copies the next stretch
 * of the partner's, which makes meetings rare even in a dense graph. */
static void copy_partners_marks(struct brg_marker *marker, size_t count) {
  const struct brg_visitor local = marker->tracer.visitor;
  size_t words = marker->trace->extent / BRG_MARK_WORD_BYTES;
  size_t from = marker->copied_words < words ? marker->copied_words : 0;
  size_t to = marker->copied_words = brg_min(from + count, words);
  for (size_t word = from; word < to; word += LINE_WORDS) brg_prefetch(&local.partners_marks[word]);
  for (size_t word = from; word < to; word++) {
    uint64_t theirs = load_word(local.partners_marks, word * BRG_MARK_WORD_BYTES);
    if (theirs) brg_add_marks(&local, word, theirs);
  }
}

static struct batch mark(struct brg_marker *marker) {
  struct brg_visitor *visitor = &marker->tracer.visitor;
  struct batch batch = {marker->deferred, visitor->deferred};
  if (is_clustered(marker)) return mark_clustered(visitor, batch);
  if (visitor->shared) return mark_beside_others(visitor, batch);
  if (!visitor->partners_marks || !meets_partner(visitor, batch)) return mark_alone(visitor, batch);
  copy_partners_marks(marker, brg_marker_deferred(marker) * LINE_WORDS);
  return mark_beside_others(visitor, batch);
}

void brg_batch_mark(struct brg_marker *marker) {
  struct brg_visitor *visitor = &marker->tracer.visitor;
  struct batch special = mark(marker);
  visitor->deferred = marker->deferred;
  for (const uintptr_t *next = special.first; next != special.end; next++)
    brg_visit_now(visitor, (brg_ref)(visitor->base + *next));
}
