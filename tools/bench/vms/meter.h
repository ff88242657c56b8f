#pragma once

#include <stdint.h>

enum { METER_FD = 99 };

struct meter_reading {
  uint64_t pauses, paused_ns, longest_ns;
};
