/* Hints about what allocation means. Collection work is owed on allocated - suspended + resumed. */
#pragma once

#include <brigade/binding.h>

/* Collection work that a ramp-up has put off. It is a plain amount. */
struct brg_work {
  uint64_t bytes;
};

/* A mutator's phase, by its depth. Depth 0 is outside any. */
struct brg_ramp {
  size_t depth;
};

/* Begins a phase in which what this mutator allocates is presumed to last, and owes no work. */
BRG_API struct brg_ramp brg_ramp_up_begin(struct brg_mutator *mutator);

/* Ends the phase and returns its work, without that of inner phases. Any of those that are still
 * open have been abandoned, and their work resumes. */
BRG_API struct brg_work brg_ramp_up_end(struct brg_mutator *mutator, struct brg_ramp ramp);

/* For a VM's own exceptions: note the phase where a handler is set up, and unwind to it when the
 * handler runs. That abandons all phases begun since. Detaching abandons every phase. */
BRG_API struct brg_ramp brg_ramp_current(const struct brg_mutator *mutator);
BRG_API void brg_ramp_unwind(struct brg_mutator *mutator, struct brg_ramp ramp);

/* brg_ramp_up without its care for exceptions, for other languages. */
BRG_API struct brg_work brg_ramp_up_call(struct brg_mutator *mutator,
                                         void (*body)(struct brg_mutator *mutator, void *data),
                                         void *data);

struct brg_ramp_guard {
  struct brg_mutator *mutator;
  struct brg_ramp outside;
};

static inline void brg_ramp_leave(const struct brg_ramp_guard *guard) {
  brg_ramp_unwind(guard->mutator, guard->outside);
}

/* Runs `body` as a phase. If it leaves by an exception, the phase is abandoned: this is inline so
 * that the cleanup is compiled as the VM is. After a longjmp it is too, once the thread allocates
 * from about as high on its stack, or calls brg_ramp_unwind. */
BRG_INLINE struct brg_work brg_ramp_up(struct brg_mutator *mutator,
                                       void (*body)(struct brg_mutator *mutator, void *data),
                                       void *data) {
  __attribute__((cleanup(brg_ramp_leave), unused)) struct brg_ramp_guard guard = {
      mutator, brg_ramp_current(mutator)};
  return brg_ramp_up_call(mutator, body, data);
}

/* Owes the work after all. Any thread may call it, any number of times. */
BRG_API void brg_ramp_down(struct brg_heap *heap, struct brg_work work);

/* Narrows the options heap-min and heap-max, which stay in force, from now on; 0 lifts a bound. A
 * heap that is already larger stops growing. It is not a safepoint. */
BRG_API void brg_set_heap_bounds(struct brg_mutator *mutator, size_t min_bytes, size_t max_bytes);

/* Reports memory outside the heap that objects own, so that it is paced and profiled as allocation.
 * heap-max does not bound it. The first is a safepoint; any thread may call the second. */
BRG_API void brg_external_allocated(struct brg_mutator *mutator, const void *address, size_t bytes);
BRG_API void brg_external_freed(struct brg_heap *heap, const void *address, size_t bytes);
