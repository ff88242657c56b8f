/* A call stack as it is captured: a run of bytes, equal for equal stacks. */
#pragma once

#include <brigade/profile.h>

enum { BRG_FRAMES_BYTES = 32768 };

/* Innermost first. A native frame is its return address. A VM's is its line, then its function and
 * its file, each ended by a zero. */
struct brg_frames {
  size_t count, length;
  bool native;
  bool cut; /* outer frames are missing */
  char bytes[BRG_FRAMES_BYTES];
};
