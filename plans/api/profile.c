/* A report on request; see <brigade/profile.h>. */
#include <brigade/profile.h>

#include "plans/heap/mutator.h"
#include "plans/profile/file.h"

enum brg_status brg_profile_write(struct brg_heap *heap, const char *path,
                                  struct brg_error *error) {
  if (!heap->profile)
    return brg_fail(error, BRG_INVALID, "the profiler is off: set the option profile=FILE");
  struct brg_member *own = brg_own_member(heap);
  if (own) brg_blocking_begin(&own->mutator);
  enum brg_status status = brg_profile_save(heap->profile, path, "request", error);
  if (own) brg_blocking_end(&own->mutator);
  return status;
}
