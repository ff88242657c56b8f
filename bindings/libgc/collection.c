#include "bindings/libgc/collection.h"

#include "bindings/libgc/allocate.h"
#include "bindings/libgc/finalizers.h"
#include "bindings/libgc/links.h"
#include "bindings/libgc/roots.h"
#include "bindings/libgc/settings.h"
#include "bindings/libgc/statistics.h"
#include "bindings/libgc/stop.h"
#include "bindings/libgc/threads.h"

/* What follows the trace from the roots, in order. */
static const struct brg_packet_kind stages[] = {
    {"clear links", links_clear},           {"order finalizers", finalizers_order},
    {"queue finalizers", finalizers_queue}, {"queue last finalizers", finalizers_queue_last},
    {"settle links", links_settle},
};

void collection_start(void) {
  struct brg_bucket *last = brg_heap_bucket(heap, BRG_BUCKET_TRACE);
  struct brg_error error;
  for (size_t i = 0; last && i < sizeof stages / sizeof *stages; i++) {
    struct brg_bucket_spec spec = {.name = stages[i].name, .after = last, .start = {&stages[i]}};
    last = brg_bucket_create(brg_heap_schedule(heap), &spec, &error);
  }
  if (!last || brg_bucket_wait_for(brg_heap_bucket(heap, BRG_BUCKET_WEAK), last, &error))
    fatal("%s", error.message);
}

static void announce(enum gc_event event) {
  if (settings.listener) settings.listener(event);
}

/* Once no other thread is running in the library, callbacks run as if under libgc's lock. */
void collection_begin(struct brg_mutator *requester) {
  (void)requester;
  stop_busy_threads();
  /* A thread has just disabled collection, and the library is about to notice. */
  self.collecting = !collection_is_held;
  if (self.collecting) {
    announce(EVENT_START);
    if (settings.start_callback) settings.start_callback();
    roots_list_segments();
    announce(EVENT_BEFORE_STOP);
  }
  stop_other_threads();
}

void collection_stopped(struct brg_mutator *requester) {
  (void)requester;
  collection_is_ending = settings.listener != NULL;
  announce(EVENT_AFTER_STOP);
  GC_gc_no++;
  for (const struct thread *thread = threads; thread; thread = thread->next)
    free_lists_drop(thread->freed);
  roots_ask_client();
}

void collection_end(struct brg_mutator *requester) {
  (void)requester;
  if (!self.collecting) return;
  self.collecting = false;
  statistics_note_collection();
  stack_wipe();
  announce(EVENT_AFTER_RESUME);
  announce(EVENT_END);
  collection_is_ending = false;
}

EXPORT void GC_gcollect(void) {
  enter();
  collection_follow_dont_gc();
  SAVE_STACK();
  brg_collect(self.mutator);
  leave();
  finalizers_attend();
}
ALIAS(GC_gcollect_and_unmap, GC_gcollect);

/* Once begun, a collection is never given up. */
EXPORT int GC_try_to_collect(int (*wants_to_stop)(void)) {
  if (GC_dont_gc || wants_to_stop()) return false;
  GC_gcollect();
  return true;
}

/* There is never a part left to do, and allocation starts a collection as soon as one is due. */
EXPORT int GC_collect_a_little(void) {
  finalizers_attend();
  return false;
}

void collection_update_hold(void) {
  lock_tables();
  bool wanted = GC_dont_gc != 0;
  if (wanted != collection_is_held)
    (wanted ? brg_hold_collection : brg_release_collection)(self.mutator);
  collection_is_held = wanted;
  unlock_tables();
}

atomic_bool collection_is_held, collection_is_ending;

static void count_disablers(int change) {
  __atomic_fetch_add(&GC_dont_gc, change, __ATOMIC_RELAXED); /* the lock orders what follows */
  if (heap) collection_update_hold();
}

EXPORT void GC_disable(void) { count_disablers(1); }
EXPORT void GC_enable(void) { count_disablers(-1); }
EXPORT int GC_is_disabled(void) { return GC_dont_gc != 0; }

/* Under the tables' lock, once there is a heap. */
static size_t least_bytes, most_bytes;

void collection_apply_bounds(void) { brg_set_heap_bounds(self.mutator, least_bytes, most_bytes); }

size_t collection_least_heap_bytes(void) { return least_bytes; }

EXPORT void GC_set_max_heap_size(size_t bytes) {
  if (!heap) {
    most_bytes = bytes;
    return;
  }
  lock_tables();
  most_bytes = bytes;
  collection_apply_bounds();
  unlock_tables();
}

EXPORT int GC_expand_hp(size_t bytes) {
  lock_tables();
  size_t wanted;
  bool fits = !__builtin_add_overflow(statistics_now().heap_bytes, bytes, &wanted) &&
              wanted <= (most_bytes ? most_bytes : atlas.span);
  if (fits) {
    least_bytes = wanted;
    collection_apply_bounds();
  }
  unlock_tables();
  return fits;
}

/* <brigade/pacing.h> for the calling thread, in types that any foreign-function interface has. */

EXPORT size_t brg_gc_ramp_up_begin(void) {
  enter();
  struct brg_ramp ramp = brg_ramp_up_begin(self.mutator);
  leave();
  return ramp.depth;
}

EXPORT uint64_t brg_gc_ramp_up_end(size_t depth) {
  enter();
  struct brg_work work = brg_ramp_up_end(self.mutator, (struct brg_ramp){depth});
  leave();
  return work.bytes;
}

EXPORT void brg_gc_ramp_down(uint64_t bytes) {
  enter();
  brg_ramp_down(heap, (struct brg_work){bytes});
  leave();
}
