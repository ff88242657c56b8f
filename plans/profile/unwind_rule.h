/* How to get from a frame to its caller's, read from a module's .eh_frame. It knows only the plain
 * rules that compilers emit on x86-64. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The caller's stack pointer is `offset` above this frame's stack or frame pointer, and the return
 * address is just below it. */
struct brg_unwind_rule {
  int32_t offset;
  int16_t saved_fp; /* from the caller's stack pointer; 0 if the frame pointer is unchanged */
  bool from_fp;
  bool outermost;
};

/* `index` is the module's .eh_frame_hdr. Fails for code without such a rule. */
bool brg_unwind_rule_at(const uint8_t *index, const char *code, struct brg_unwind_rule *rule);
