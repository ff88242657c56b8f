/* A call stack as it is captured: a run of bytes, equal for equal stacks. */
#pragma once

#include <brigade/profile.h>

#include "plans/profile/unwind.h"

enum { BRG_FRAMES_BYTES = 32768 };

/* Innermost first. A native frame is its return address. A VM's is its line, then its function and
 * its file, each ended by a zero. */
struct brg_frames {
  size_t count, length;
  bool native;
  bool cut; /* outer frames are missing */
  struct brg_unwinder unwinder;
  char bytes[BRG_FRAMES_BYTES];
};

/* Asks the binding, or else unwinds the native stack from the return address `caller` outwards. */
void brg_frames_capture(struct brg_frames *frames, const struct brg_binding *binding, void *thread,
                        const void *caller);

/* The first unwinding loads a library, which a running mutator must not wait for. */
void brg_frames_prepare(void);

/* The length of the frame that starts at `frame`. */
size_t brg_frame_bytes(const char *frame, bool native);
