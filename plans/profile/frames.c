#include "plans/profile/frames.h"

#include <string.h>

static void append_text(struct brg_frames *frames, const char *text) {
  size_t length = text ? strnlen(text, BRG_MAX_FRAME_TEXT) : 0;
  if (length) memcpy(frames->bytes + frames->length, text, length);
  frames->length += length;
  frames->bytes[frames->length++] = 0;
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
