#include "bindings/libgc/finalizers.h"

#include "bindings/libgc/kinds.h"
#include "bindings/libgc/scan.h"
#include "bindings/libgc/settings.h"
#include "bindings/libgc/table.h"
#include "bindings/libgc/threads.h"
#include "bindings/libgc/vector.h"

enum order {
  UNORDERED,
  ORDERED,       /* what the object reaches waits for it, even the object itself */
  IGNORING_SELF, /* the same, but for its own pointers to itself */
  LAST,          /* it waits for every finalizable object that reaches it */
  ORDERS,
};

struct finalizer {
  uintptr_t object;
  void *data;
  gc_finalizer *run;
  enum order order;
};

static struct table registered = {.entry_bytes = sizeof(struct finalizer)};
static struct vector due;
static bool has_been_used[ORDERS];
atomic_bool finalizers_want_attention;

static void visit_data(void *first, size_t count, struct brg_visitor *visitor) {
  for (const struct finalizer *one = first; count-- > 0; one++)
    if (table_holds(one))
      brg_visit_words(visitor, (const brg_any_word *)&one->data, 1, BRG_ANY_BYTE);
}

/* `first` points to a position in `due`. */
static void visit_due(void *first, struct brg_visitor *visitor) {
  const struct finalizer *all = due.items;
  visit_range(visitor, all + *(size_t *)first, all + due.count, BRG_ANY_BYTE);
}

void finalizers_visit(struct brg_visitor *visitor) {
  static const struct brg_element data = {sizeof(struct finalizer), visit_data};
  if (registered.count) brg_visit_elements(visitor, registered.entries, registered.capacity, &data);
  visit_due(&(size_t){0}, visitor);
}

static bool is_dead(struct brg_worker *worker, const struct finalizer *finalizer) {
  return table_holds(finalizer) && !brg_survivor(worker, (brg_ref)finalizer->object);
}

static void visit_contents(const struct finalizer *finalizer, struct brg_visitor *visitor) {
  struct brg_cell cell = brg_cell_at(&atlas, (void *)finalizer->object);
  if (cell.kind == BRG_LEAF || !cell.bytes) return;
  if (finalizer->order == ORDERED || cell.kind > KIND_TYPED_ARRAY) {
    scan_object(cell.object, visitor);
    return;
  }
  const brg_any_word *words = (const brg_any_word *)cell.object;
  for (size_t i = 0; i < cell.bytes / sizeof *words; i++)
    if (words[i] - finalizer->object >= cell.bytes) visit_word(visitor, &words[i]);
}

static void visit_ordered(void *worker, struct brg_visitor *visitor) {
  const struct finalizer *all = registered.entries;
  for (size_t i = 0; i < registered.capacity; i++)
    if ((all[i].order == ORDERED || all[i].order == IGNORING_SELF) && is_dead(worker, &all[i]))
      visit_contents(&all[i], visitor);
}

void finalizers_order(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  if (has_been_used[ORDERED] || has_been_used[IGNORING_SELF])
    brg_trace_roots(worker, visit_ordered, worker);
}

static void make_due(struct finalizer *finalizer) {
  *(struct finalizer *)vector_add(&due, sizeof *finalizer) = *finalizer;
  table_remove(&registered, finalizer);
}

/* All are chosen before any is revived, so a dead cycle is finalized at once. */
static void queue(struct brg_worker *worker, bool last) {
  size_t before = due.count;
  struct finalizer *all = registered.entries;
  for (size_t i = 0; i < registered.capacity && registered.count; i++)
    if (is_dead(worker, &all[i]) && (all[i].order == LAST) == last) make_due(&all[i]);
  if (due.count > before) brg_trace_roots(worker, visit_due, &before);
  finalizers_want_attention = due.count > 0;
}

void finalizers_queue(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  queue(worker, false);
}

void finalizers_queue_last(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  if (has_been_used[LAST]) queue(worker, true);
}

static bool take_due(struct finalizer *finalizer) {
  lock_tables();
  bool any = due.count > 0;
  if (any) *finalizer = ((struct finalizer *)due.items)[--due.count];
  unlock_tables();
  return any;
}

EXPORT int GC_invoke_finalizers(void) {
  int count = 0;
  for (struct finalizer next; heap && take_due(&next); count++)
    next.run((void *)next.object, next.data);
  return count;
}

EXPORT int GC_should_invoke_finalizers(void) {
  return __atomic_load_n(&due.count, __ATOMIC_RELAXED) > 0; /* a hint */
}

void finalizers_run_or_notify(void) {
  /* A finalizer that allocates starts no others. One that has left by longjmp is noticed from a
   * frame that is no deeper. */
  char *frame = __builtin_frame_address(0);
  if (busy_depth() > 0 || frame < self.finalizing) return;
  if (!atomic_exchange(&finalizers_want_attention, false)) return;
  if (!GC_finalize_on_demand) {
    self.finalizing = frame;
    GC_invoke_finalizers();
    self.finalizing = NULL;
  } else if (GC_finalizer_notifier && GC_should_invoke_finalizers()) {
    GC_finalizer_notifier();
  }
}

EXPORT void GC_finalize_all(void) {
  do {
    lock_tables();
    struct finalizer *all = registered.entries;
    for (size_t i = 0; i < registered.capacity; i++)
      if (table_holds(&all[i])) make_due(&all[i]);
    unlock_tables();
  } while (GC_invoke_finalizers() > 0);
}

/* A finalizer without a function removes the old one. What is not an object has none. */
static void replace(struct finalizer wanted, gc_finalizer **old_run, void **old_data) {
  lock_tables();
  if (GC_base((void *)wanted.object) != (void *)wanted.object || !wanted.object) wanted.run = NULL;
  struct finalizer *entry =
      (wanted.run ? table_put(&registered, wanted.object) : table_find(&registered, wanted.object));
  if (wanted.run && !entry) fatal("no memory to register a finalizer");
  struct finalizer old = entry ? *entry : (struct finalizer){0};
  if (wanted.run)
    *entry = wanted;
  else if (entry)
    table_remove(&registered, entry);
  has_been_used[wanted.order] = true;
  unlock_tables();
  if (old_run) *old_run = old.run;
  if (old_data) *old_data = old.data;
}

#define REGISTRAR(suffix, order)                                                         \
  EXPORT void GC_register_finalizer##suffix(void *object, gc_finalizer *run, void *data, \
                                            gc_finalizer **old_run, void **old_data) {   \
    replace((struct finalizer){(uintptr_t)object, data, run, order}, old_run, old_data); \
  }                                                                                      \
  ALIAS(GC_debug_register_finalizer##suffix, GC_register_finalizer##suffix)

REGISTRAR(, ORDERED);
REGISTRAR(_ignore_self, IGNORING_SELF);
REGISTRAR(_no_order, UNORDERED);
REGISTRAR(_unreachable, LAST);
