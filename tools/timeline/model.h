/* What a timeline holds. builder.c and lanes.c fill it in; the reports only read it.
 *
 * Times count from the first event. Names are interned, so equal names are equal pointers, and are
 * valid UTF-8. */
#pragma once

#include "tools/timeline/timeline.h"

#define FOR_EACH(type, item, array)                                                         \
  for (type *item = (type *)(void *)(array)->data; /* NOLINT(bugprone-macro-parentheses) */ \
       (array)->len && (item) < (type *)(void *)(array)->data + (array)->len; (item)++)

#define LAST(type, array) ((array)->len ? &g_array_index(array, type, (array)->len - 1) : NULL)

/* clang-format off */
#define SPAN_KINDS(KIND) /* name         detail     value                      */ \
  KIND(packet)           /* kind         bucket     time off the CPU           */ \
  KIND(bucket)           /* bucket                                             */ \
  KIND(parked)           /* role                                               */ \
  KIND(waking)           /* reason                  the waker's lane           */ \
  KIND(stalled)          /*                         time off the CPU           */ \
  KIND(stopping)         /* mutator                                            */ \
  KIND(lease)            /* set                     index                      */ \
  KIND(mark)             /* event        set        index, or packets stolen   */ \
  KIND(pacing)           /* what it is              bytes of a ramp            */ \
  KIND(marking)          /*                         collection                 */ \
  KIND(vm)               /* name                    depth                      */
/* clang-format on */

#define SPAN_ENUMERATOR(name) SPAN_##name,
enum span_kind { SPAN_KINDS(SPAN_ENUMERATOR) SPAN_KIND_COUNT };
extern const char *const span_kind_names[SPAN_KIND_COUNT];

/* Ten million events make about five million of these, so keep it small. */
struct span {
  uint64_t begin_ns, end_ns;
  const char *name, *detail;
  uint64_t value;
  uint32_t lane;
  enum span_kind kind : 8;
  bool cut; /* the trace lacks its beginning or its end */
};

/* Names a span in an array that may move: its index plus one, or 0 for none. */
struct span_handle {
  guint number;
};

/* One thread's part in one heap. */
struct lane {
  struct heap *heap;
  uint32_t index, thread;
  const char *thread_name, *mutator_name, *role; /* the last two may be NULL */
  const char *name; /* once finished: the better of the two, with the id if others share it */
  uint64_t packets, packet_ns, off_cpu_ns;

  /* While events arrive: what the thread is in the middle of. */
  struct span_handle packet, parked, waking;
  GArray *nest; /* of struct span_handle: leases, ramp-ups and slices, or the VM's spans */
  uint64_t packet_cpu_ns;
  uint64_t last_ns, last_cpu_ns; /* at its latest event */
  bool called, worked;           /* since it last woke: it was woken to work; it has run a packet */
  bool woke_unseen;              /* has woken, and the notify is still to come */
};

struct collection {
  uint64_t number, begin_ns, end_ns;
  const char *cause, *kind, *next_kind; /* next_kind is NULL without a pacing decision */
  uint64_t used_before, used_after, live_bytes, heap_bytes, budget_bytes;
  bool ended;
};

struct pause {
  uint64_t begin_ns, end_ns;
  uint64_t stopped_ns;             /* when the last mutator had stopped */
  const struct lane *last_mutator; /* NULL if none was awaited */
  const char *purpose;             /* if it holds no collection, and the events tell why; or NULL */
  guint first_other; /* the spans in `others` before this were added before it began */
  bool stopping;     /* mutators are awaited, and no collection has begun */
  bool unfinished;   /* the trace ends inside it */
  bool incomplete;   /* some of its events may be missing */
};

/* All that one source did. */
struct heap {
  uint64_t source, last_ns;
  GPtrArray *lanes;
  GHashTable *lane_of_thread;
  /* Of struct span, by beginning; only `others` may be out of order. */
  GArray *packets, *buckets, *others;
  GArray *pauses, *collections;
  uint64_t counts[EVENT_KINDS], wakeups, futile_wakeups;
  bool has_rounds;       /* its pauses are rounds of a schedule */
  const struct heap *vm; /* the source with the spans of this process, or NULL */
  bool is_vm_of_a_heap;
  struct span_handle marking; /* in `others`, while concurrent marking is under way */
  GArray *open_buckets;       /* of struct span_handle */
  GArray *first_calls;        /* of struct span: wakings of helpers too new to have a thread id */
};

struct timeline {
  struct event_sink sink;
  GPtrArray *heaps; /* in order of appearance */
  GArray *losses;   /* of struct loss, in order; they do not overlap */
  uint64_t events, origin_ns, now_ns, from_ns, to_ns;
  bool started;
  GHashTable *heap_of_source, *names;
  GHashTable *sleepers; /* thread -> the lane where it last parked; heaps may share helpers */
};

static inline uint32_t heap_process(const struct heap *heap) { return heap->source >> 32; }
static inline uint32_t heap_number(const struct heap *heap) { return (uint32_t)heap->source; }
static inline uint64_t span_ns(const struct span *span) { return span->end_ns - span->begin_ns; }
static inline bool is_call_to_work(const struct span *span) {
  return span->kind == SPAN_waking && g_str_equal(span->name, "work");
}
static inline uint64_t pause_ns(const struct pause *pause) {
  return pause->end_ns - pause->begin_ns;
}
static inline const struct lane *span_lane(const struct heap *heap, const struct span *span) {
  return heap->lanes->pdata[span->lane];
}

/* The pause that has begun and not ended, or NULL. */
struct pause *heap_open_pause(const struct heap *heap);

const char *timeline_intern(struct timeline *timeline, const char *text);
bool timeline_lost_between(const struct timeline *timeline, uint64_t from_ns, uint64_t to_ns);

/* A source that holds only a VM's spans is shown with the heaps of its process, if it has any. */
static inline bool heap_is_reported(const struct heap *heap) { return !heap->is_vm_of_a_heap; }

struct heap *heap_create(uint64_t source);
struct lane *heap_lane(struct heap *heap, uint64_t thread);

/* The heap's pauses, longest first. Free the array only. */
GPtrArray *heap_pauses_by_length(const struct heap *heap);

struct span_handle spans_add(GArray *spans, struct span span);
struct span *spans_at(GArray *spans, struct span_handle handle);

/* In an array sorted by the time at `offset` in each element: the first at or after `time_ns`. */
guint first_from(GArray *array, size_t offset, uint64_t time_ns);
#define FIRST_FROM(array, type, member, time_ns) first_from(array, offsetof(type, member), time_ns)
