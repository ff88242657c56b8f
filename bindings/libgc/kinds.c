#include "bindings/libgc/kinds.h"

#include <stdlib.h>
#include <string.h>

#include "bindings/libgc/scan.h"
#include "bindings/libgc/settings.h"
#include "bindings/libgc/threads.h"

/* A descriptor's low two bits say what the rest is. */
enum form {
  LENGTH,    /* the bytes to scan */
  BITMAP,    /* from the top bit down, one for each word */
  PROCEDURE, /* six bits of index, and above them the procedure's argument */
  INDIRECT,  /* the offset in the object of its own descriptor */
  FORMS,
};

enum { WORD_BITS = 64, BITMAP_WORDS = WORD_BITS - 2, PROCEDURES = 64 };

/* What a client takes for the top of the mark stack, and only passes along, is the visitor. */
typedef struct brg_visitor *mark_procedure(void *object, struct brg_visitor *visitor, void *limit,
                                           uintptr_t argument);

/* A bitmap too long for a descriptor. It is never freed. */
struct long_bitmap {
  size_t words;
  uintptr_t bits[];
};

static bool bit_at(const uintptr_t *bits, size_t index) {
  return bits[index / WORD_BITS] >> index % WORD_BITS & 1;
}

static struct brg_visitor *scan_long_bitmap(void *object, struct brg_visitor *visitor, void *limit,
                                            uintptr_t argument) {
  const struct long_bitmap *bitmap = (const struct long_bitmap *)argument;
  const brg_any_word *words = object;
  for (size_t i = 0; i < bitmap->words && (const void *)&words[i] < limit; i++)
    if (bit_at(bitmap->bits, i)) visit_word(visitor, &words[i]);
  return visitor;
}

/* Each is filled in before its number is handed out, and a pause orders that before any scan. */
static mark_procedure *procedures[PROCEDURES] = {scan_long_bitmap};
static struct {
  uintptr_t descriptor;
  bool adds_size;
} kinds[BRG_KINDS];
static atomic_uint procedure_count = 1, kind_count = KIND_OF_CLIENT;

static void scan_by(uintptr_t descriptor, char *from, char *end, struct brg_visitor *visitor) {
  if (descriptor % FORMS == INDIRECT)
    memcpy(&descriptor, from + descriptor - INDIRECT, sizeof descriptor);
  size_t bytes = (size_t)(end - from);
  if (descriptor % FORMS == LENGTH) {
    visit_range(visitor, from, from + (descriptor < bytes ? descriptor : bytes), heap_reach);
  } else if (descriptor % FORMS == BITMAP) {
    const brg_any_word *word = (void *)from;
    for (uintptr_t bits = descriptor - BITMAP; bits && (const char *)word < end; bits <<= 1, word++)
      if (bits >> (WORD_BITS - 1)) visit_word(visitor, word);
  } else {
    self.visitor = visitor;
    procedures[descriptor / FORMS % PROCEDURES](from, visitor, end,
                                                descriptor / FORMS / PROCEDURES);
    self.visitor = NULL;
  }
}

void scan_described(struct brg_cell cell, struct brg_visitor *visitor) {
  char *from = (char *)cell.object, *end = from + cell.bytes;
  const brg_any_word *trailer = (void *)end;
  if (cell.kind == KIND_TYPED) {
    scan_by(trailer[-1], from, end - sizeof *trailer, visitor);
  } else if (cell.kind == KIND_TYPED_ARRAY) {
    size_t step = trailer[-2];
    for (; step && from + step <= (const char *)&trailer[-2]; from += step)
      scan_by(trailer[-1], from, from + step, visitor);
  } else {
    scan_by(kinds[cell.kind].descriptor + (kinds[cell.kind].adds_size ? cell.bytes : 0), from, end,
            visitor);
  }
}

EXPORT struct brg_visitor *GC_mark_and_push(brg_any_word word, struct brg_visitor *visitor) {
  visit_word(visitor, &word);
  return visitor;
}

EXPORT unsigned GC_new_proc(mark_procedure *procedure) {
  unsigned index = procedure_count++;
  if (index >= PROCEDURES) fatal("GC_new_proc: at most %d mark procedures", PROCEDURES - 1);
  procedures[index] = procedure;
  return index;
}
ALIAS(GC_new_proc_inner, GC_new_proc);

/* Objects of every such kind are born zeroed. */
EXPORT unsigned GC_new_kind(void *free_list, uintptr_t descriptor, int adds_size) {
  (void)free_list;
  if (descriptor % FORMS == INDIRECT && (intptr_t)descriptor < 0)
    fatal("GC_new_kind: a descriptor that lies in an object's type is not supported");
  unsigned kind = kind_count++;
  if (kind >= BRG_KINDS) fatal("GC_new_kind: at most %d kinds", BRG_KINDS - KIND_OF_CLIENT);
  kinds[kind].descriptor = descriptor;
  kinds[kind].adds_size = adds_size;
  return kind;
}
ALIAS(GC_new_kind_inner, GC_new_kind);

enum brg_kind kind_numbered(int number) {
  if ((unsigned)number >= kind_count) fatal("%d is not a kind of object", number);
  return (enum brg_kind)translate_kind(number);
}

EXPORT uintptr_t GC_make_descriptor(const uintptr_t *bits, size_t words) {
  while (words > 0 && !bit_at(bits, words - 1)) words--;
  if (words <= BITMAP_WORDS) {
    uintptr_t descriptor = BITMAP;
    for (size_t i = 0; i < words; i++)
      descriptor |= (uintptr_t)bit_at(bits, i) << (WORD_BITS - 1 - i);
    return descriptor;
  }
  size_t bytes = (words + WORD_BITS - 1) / WORD_BITS * sizeof *bits;
  struct long_bitmap *bitmap = malloc(sizeof *bitmap + bytes);
  if (!bitmap) return words * sizeof *bits; /* scanning them all is safe */
  bitmap->words = words;
  memcpy(bitmap->bits, bits, bytes);
  return (uintptr_t)bitmap * PROCEDURES * FORMS +
         PROCEDURE; /* NOLINT(clang-analyzer-unix.Malloc) */
}

/* Until its trailer is written, an object is all zeroes, and so is not scanned. */
static void *allocate_typed(enum brg_kind kind, size_t bytes, const uintptr_t *trailer,
                            size_t trailer_bytes) {
  if (__builtin_add_overflow(bytes, trailer_bytes, &bytes)) bytes = SIZE_MAX;
  char *object = GC_generic_malloc(bytes, (int)kind);
  struct brg_cell cell = brg_cell_at(&atlas, object);
  if (cell.kind == kind) memcpy(object + cell.bytes - trailer_bytes, trailer, trailer_bytes);
  return object;
}

EXPORT void *GC_malloc_explicitly_typed(size_t bytes, uintptr_t descriptor) {
  return allocate_typed(KIND_TYPED, bytes, &descriptor, sizeof descriptor);
}
ALIAS(GC_malloc_explicitly_typed_ignore_off_page, GC_malloc_explicitly_typed);

EXPORT void *GC_calloc_explicitly_typed(size_t count, size_t element_bytes, uintptr_t descriptor) {
  const uintptr_t trailer[] = {element_bytes, descriptor};
  size_t bytes;
  if (__builtin_mul_overflow(count, element_bytes, &bytes)) bytes = SIZE_MAX;
  return allocate_typed(KIND_TYPED_ARRAY, bytes, trailer, sizeof trailer);
}
