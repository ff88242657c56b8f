/* The profiler, which the option `profile=FILE` turns on: which call stacks held the memory at the
 * peak, and which allocated most. */
#pragma once

#include <brigade/binding.h>

enum {
  BRG_MAX_FRAMES = 128,      /* of a deeper stack, the innermost are kept */
  BRG_MAX_FRAME_TEXT = 1024, /* a longer name or path is cut short */
};

/* For the binding's `call_stack`: adds the next frame, innermost first, and copies the text. `file`
 * may be NULL, and `line` 0. Returns false once no more frames are wanted. */
BRG_API bool brg_add_frame(struct brg_frames *frames, const char *function, const char *file,
                           uint32_t line);

/* Writes a report of the run so far, which goes on. A NULL `path` means the option's file. A reader
 * of the file sees a whole report, the old or the new. Any thread may call it, attached or not, but
 * not from a signal handler. Fails if the profiler is off. Safepoint. */
BRG_API enum brg_status brg_profile_write(struct brg_heap *heap, const char *path,
                                          struct brg_error *error);
