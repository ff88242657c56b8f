/* Calls that Brigade cannot honour. They exist so that a client loads, and end it if it makes one.
 */
#include "bindings/libgc/settings.h"

#define REFUSE(name) \
  EXPORT void GC_##name(void) { fatal("GC_" #name " is not supported"); }

#define REFUSE_TURNING_ON(name)                                 \
  EXPORT void GC_set_##name(int on) {                           \
    if (on) fatal("GC_set_" #name " is supported only with 0"); \
  }

REFUSE(clear_mark_bit)
REFUSE(enumerate_reachable_objects_inner)
REFUSE(finalized_malloc)
REFUSE(gcj_malloc)
REFUSE(init_finalized_malloc)
REFUSE(init_gcj_malloc)
REFUSE(is_marked)
REFUSE(register_disclaim_proc)
REFUSE(resume_thread)
REFUSE(set_await_finalize_proc)
REFUSE(set_toggleref_func)
REFUSE(start_world_external)
REFUSE(stop_world_external)
REFUSE(suspend_thread)
REFUSE(toggleref_add)

REFUSE_TURNING_ON(disable_automatic_collection)
REFUSE_TURNING_ON(find_leak)
REFUSE_TURNING_ON(pages_executable)
