#include "plans/trace/batch.h"

#include "plans/trace/visit.h"

/* Marks are ordered as in <brigade/marking.h>. Whether an object is marked, or a leaf, is as
 * hard to predict as a coin, so the loops for scattered references compute where others would
 * branch. */

enum {
  CLUSTER_SAMPLES = 16,
  CLUSTER_BYTES = BRG_MARK_WORD_BYTES / 4,
  MARK_SAMPLES = 8,
  LINE_WORDS = BRG_CACHE_LINE / sizeof(uint64_t),
};

/* Offsets. Each way of marking leaves in it those of special blocks. */
struct batch {
  uintptr_t *first, *end;
};

struct sample {
  size_t size, own, partners;
};

static uintptr_t word_of(uintptr_t offset) { return offset / BRG_MARK_WORD_BYTES; }
static uint64_t bit_of(uintptr_t offset) { return brg_bit(offset / BRG_GRANULE); }

static uint64_t load_word(const uint64_t *marks, uintptr_t offset) {
  return __atomic_load_n(&marks[word_of(offset)], __ATOMIC_RELAXED);
}

/* Fetches the words all at once, from memory or from other CPUs. */
static void prepare_to_write(const uint64_t *marks, struct batch batch) {
#pragma GCC unroll 4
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
  /* An atomic write costs more than a wrong guess at a branch. */
  return together >= CLUSTER_SAMPLES * (marker->tracer.visitor.shared ? 1 : 3) / 4;
}

/* The references to one word of marks share a write. */
static struct batch mark_clustered(struct brg_visitor *visitor, struct batch batch) {
  const struct brg_visitor local = *visitor; /* so that it can live in registers */
  brg_ref *top = local.top;
  struct batch special = {batch.first, batch.first};
  for (const uintptr_t *next = batch.first; next != batch.end;) {
    uintptr_t word = word_of(*next);
    uint8_t route = local.routes[*next / BRG_BLOCK_BYTES];
    if (route == BRG_BLOCK_SPECIAL) {
      *special.end++ = *next++;
      continue;
    }
    brg_prefetch_marks_around(&local, word);
    uint64_t before = brg_marks_at(&local, word), marks = before;
    do {
      if (route == BRG_SCANNED && !(marks & bit_of(*next))) *top++ = (brg_ref)(local.base + *next);
      marks |= bit_of(*next++);
    } while (next != batch.end && word_of(*next) == word);
    if (marks != before) brg_add_marks(&local, word, marks ^ before);
  }
  visitor->top = top;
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
    if (!shared)
      __atomic_store_n(&local.marks[word_of(offset)], old | bit, __ATOMIC_RELAXED);
    else if (bit)
      __atomic_fetch_or(&local.marks[word_of(offset)], bit, __ATOMIC_RELEASE);
    *top = (brg_ref)(local.base + offset);
    top += (bit & ~old & (route - 1)) != 0;
  }
  visitor->top = top;
  return special;
}

static bool has_mark(const uint64_t *marks, uintptr_t offset) {
  return load_word(marks, offset) & bit_of(offset);
}

static struct batch keep_unmarked(const uint64_t *marks, struct batch batch) {
  struct batch unmarked = {batch.first, batch.first};
  for (const uintptr_t *next = batch.first; next != batch.end; next++) {
    uintptr_t offset = *unmarked.end = *next;
    unmarked.end += !has_mark(marks, offset);
  }
  return unmarked;
}

/* How many of a few references the worker has marked, and how many more its partner has. Each look
 * at the partner's marks takes a cache line from it, so most batches go without. What slips through
 * is scanned twice, and soon leads to more of what the partner has. */
static struct sample take_sample(const struct brg_visitor *visitor, struct batch batch) {
  struct sample sample = {0};
  size_t count = (size_t)(batch.end - batch.first);
  for (size_t i = 0; i < count; i += count / MARK_SAMPLES + 1, sample.size++) {
    if (has_mark(visitor->marks, batch.first[i]))
      sample.own++;
    else if (visitor->partners_marks)
      sample.partners += has_mark(visitor->partners_marks, batch.first[i]);
  }
  return sample;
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
  struct sample sample = take_sample(visitor, batch);
  bool meets_partner = sample.partners > 0 && sample.partners >= sample.size * 3 / 8;
  bool mostly_marked = 2 * sample.own >= sample.size;
  /* A needless write takes the cache line from other CPUs, and holds up the next to its word. */
  if (visitor->shared || meets_partner || mostly_marked)
    batch = keep_unmarked(visitor->marks, batch);
  if (meets_partner) {
    batch = keep_unmarked(visitor->partners_marks, batch);
    copy_partners_marks(marker, brg_marker_deferred(marker) * 2 * LINE_WORDS);
  }
  prepare_to_write(visitor->marks, batch);
  if (visitor->shared) return mark_scattered(visitor, batch, visitor->objects, true);
  return visitor->objects ? mark_scattered(visitor, batch, visitor->objects, false)
                          : mark_scattered(visitor, batch, NULL, false);
}

void brg_batch_mark(struct brg_marker *marker) {
  struct brg_visitor *visitor = &marker->tracer.visitor;
  struct batch special = mark(marker);
  visitor->deferred = marker->deferred;
  for (const uintptr_t *next = special.first; next != special.end; next++)
    brg_visit_now(visitor, (brg_ref)(visitor->base + *next));
}
