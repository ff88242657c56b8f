#include "plans/profile/frames.h"

#include <execinfo.h>
#include <string.h>

#include "scheduler/support.h"

enum { MAX_OWN_FRAMES = 8 };

static void append_text(struct brg_frames *frames, const char *text) {
  char *start = frames->bytes + frames->length;
  size_t length = 0;
  for (; text && text[length] && length < BRG_MAX_FRAME_TEXT; length++)
    start[length] = text[length];
  start[length] = 0;
  frames->length += length + 1;
}

bool brg_add_frame(struct brg_frames *frames, const char *function, const char *file,
                   uint32_t line) {
  size_t most_bytes = sizeof line + 2 * ((size_t)BRG_MAX_FRAME_TEXT + 1);
  frames->cut = frames->count == BRG_MAX_FRAMES || frames->length + most_bytes > BRG_FRAMES_BYTES;
  if (frames->cut) return false;
  frames->count++;
  memcpy(frames->bytes + frames->length, &line, sizeof line);
  frames->length += sizeof line;
  append_text(frames, function);
  append_text(frames, file);
  return true;
}

static void unwind(struct brg_frames *frames, const void *caller) {
  void *addresses[MAX_OWN_FRAMES + BRG_MAX_FRAMES + 1];
  size_t end = brg_unwind(&frames->unwinder, addresses, BRG_COUNT_OF(addresses)), first = 0;
  if (end == 0) end = (size_t)backtrace(addresses, BRG_COUNT_OF(addresses));
  while (first < end && addresses[first] != caller) first++;
  if (first == end) { /* the unwinder did not get that far */
    addresses[first = 0] = (void *)caller;
    end = 1;
  }
  frames->native = true;
  frames->count = brg_min(end - first, BRG_MAX_FRAMES);
  frames->cut = frames->count < end - first;
  frames->length = frames->count * sizeof *addresses;
  memcpy(frames->bytes, (const void *)&addresses[first], frames->length);
}

void brg_frames_capture(struct brg_frames *frames, const struct brg_binding *binding, void *thread,
                        const void *caller) {
  frames->count = frames->length = 0;
  frames->native = frames->cut = false;
  if (binding->call_stack) binding->call_stack(thread, frames);
  if (frames->count == 0) unwind(frames, caller);
}

void brg_frames_prepare(void) {
  void *address;
  backtrace(&address, 1);
}

size_t brg_frame_bytes(const char *frame, bool native) {
  if (native) return sizeof(void *);
  const char *function = frame + sizeof(uint32_t), *file = function + strlen(function) + 1;
  return (size_t)(file + strlen(file) + 1 - frame);
}
