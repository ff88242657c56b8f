#include "bindings/libgc/roots.h"

#include <link.h>

#include "bindings/libgc/finalizers.h"
#include "bindings/libgc/pthreads.h"
#include "bindings/libgc/scan.h"
#include "bindings/libgc/settings.h"
#include "bindings/libgc/threads.h"
#include "bindings/libgc/uncollectable.h"
#include "bindings/libgc/vector.h"

/* Of struct brg_range. The first two are under the tables' lock; the others last for one pause. */
static struct vector added, excluded, segments, pushed;
static struct vector pushed_words; /* copies, which may point at any byte */

/* The program's own data stays a root if GC_no_dls is set later, until the roots are cleared. */
static bool program_is_root;

void roots_start(void) { program_is_root = !GC_no_dls; }

static void add_range(struct vector *ranges, uintptr_t from, uintptr_t to) {
  if (from < to) VECTOR_ADD(ranges, struct brg_range, from, to);
}

static struct brg_range range_of(const struct dl_phdr_info *library, size_t index) {
  uintptr_t from = library->dlpi_addr + library->dlpi_phdr[index].p_vaddr;
  return (struct brg_range){from, from + library->dlpi_phdr[index].p_memsz};
}

static bool holds(struct brg_range range, uintptr_t address) {
  return address >= range.from && address < range.to;
}

/* The start of a writable segment turns read-only once it has been relocated. */
static struct brg_range writable_part(const struct dl_phdr_info *library,
                                      struct brg_range segment) {
  for (size_t i = 0; i < library->dlpi_phnum; i++)
    if (library->dlpi_phdr[i].p_type == PT_GNU_RELRO && holds(segment, range_of(library, i).from))
      segment.from = range_of(library, i).to;
  return segment;
}

/* The program comes first. */
static int list_library(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size, (void)unused;
  for (size_t i = 0; i < library->dlpi_phnum; i++) {
    if (library->dlpi_phdr[i].p_type != PT_LOAD || !(library->dlpi_phdr[i].p_flags & PF_W))
      continue;
    struct brg_range data = writable_part(library, range_of(library, i));
    if (data.from >= data.to || holds(data, (uintptr_t)&segments)) continue;
    if (!settings.segment_filter ||
        settings.segment_filter(library->dlpi_name, (void *)data.from, data.to - data.from))
      add_range(&segments, data.from, data.to);
  }
  return GC_no_dls;
}

void roots_list_segments(void) {
  segments.count = 0;
  if (!GC_no_dls || program_is_root) dl_iterate_phdr(list_library, NULL);
}

void roots_ask_client(void) {
  pushed.count = pushed_words.count = 0;
  if (GC_push_other_roots) GC_push_other_roots();
}

/* Visits what the exclusions from `first` on leave of the range. */
static void visit_except(struct brg_visitor *visitor, struct brg_range range, size_t first) {
  const struct brg_range *holes = excluded.items;
  for (size_t i = first; i < excluded.count && range.from < range.to; i++) {
    if (holes[i].to <= range.from || holes[i].from >= range.to) continue;
    visit_except(visitor, (struct brg_range){range.from, holes[i].from}, i + 1);
    range.from = holes[i].to;
  }
  visit_range(visitor, (void *)range.from, (void *)range.to, heap_reach);
}

static void visit_ranges(struct brg_visitor *visitor, const struct vector *ranges,
                         size_t first_hole) {
  for (size_t i = 0; i < ranges->count; i++)
    visit_except(visitor, ((struct brg_range *)ranges->items)[i], first_hole);
}

void roots_visit(void *vm, struct brg_visitor *visitor) {
  (void)vm;
  visit_ranges(visitor, &segments, 0);
  visit_ranges(visitor, &added, 0);
  visit_ranges(visitor, &pushed, excluded.count);
  visit_range(visitor, pushed_words.items, (uintptr_t *)pushed_words.items + pushed_words.count,
              BRG_ANY_BYTE);
  uncollectable_visit(visitor);
  finalizers_visit(visitor);
  pthreads_visit_results(visitor);
}

EXPORT void GC_add_roots(void *from, void *to) {
  lock_tables();
  struct brg_range *ranges = added.items;
  size_t i = 0;
  while (i < added.count && ranges[i].from != (uintptr_t)from) i++;
  if (i == added.count)
    add_range(&added, (uintptr_t)from, (uintptr_t)to);
  else if (ranges[i].to < (uintptr_t)to)
    ranges[i].to = (uintptr_t)to;
  unlock_tables();
}

EXPORT void GC_remove_roots(void *from, void *to) {
  lock_tables();
  struct brg_range *ranges = added.items;
  for (size_t i = added.count; i-- > 0;)
    if (ranges[i].from >= (uintptr_t)from && ranges[i].to <= (uintptr_t)to)
      ranges[i] = ranges[--added.count];
  unlock_tables();
}

EXPORT void GC_clear_roots(void) {
  lock_tables();
  added.count = 0;
  program_is_root = false;
  unlock_tables();
}

/* GC_INIT may call this before it has made its settings, so it does not start the heap. */
EXPORT void GC_exclude_static_roots(void *from, void *to) {
  if (heap) lock_tables();
  add_range(&excluded, (uintptr_t)from, (uintptr_t)to);
  if (heap) unlock_tables();
}

EXPORT void GC_clear_exclusion_table(void) { excluded.count = 0; }

/* The calls below are for the client's roots hook and its mark procedures. */

EXPORT void GC_push_all(void *from, void *to) {
  if (self.visitor)
    visit_range(self.visitor, from, to, heap_reach);
  else
    add_range(&pushed, (uintptr_t)from, (uintptr_t)to);
}
ALIAS(GC_push_conditional, GC_push_all);

/* The range may be gone once the caller returns. */
EXPORT void GC_push_all_eager(void *from, void *to) {
  if (self.visitor) {
    brg_visit_ambiguous(self.visitor, from, to);
    return;
  }
  for (uintptr_t slot = ((uintptr_t)from + sizeof slot - 1) & -sizeof slot;
       slot + sizeof slot <= (uintptr_t)to; slot += sizeof slot) {
    uintptr_t word = *(const brg_any_word *)slot;
    if (is_in_heap((void *)word)) VECTOR_ADD(&pushed_words, uintptr_t, word);
  }
}

/* The object is scanned as well, which can only keep more alive. */
EXPORT void GC_set_mark_bit(void *object) { GC_push_all_eager(&object, &object + 1); }
