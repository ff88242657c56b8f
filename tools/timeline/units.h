/* Quantities as people read them. */
#pragma once

#include <stdint.h>

struct quantity {
  char text[32];
};

struct quantity format_duration(uint64_t ns); /* 1.25 ms */
struct quantity format_count(uint64_t count); /* 1,250 */
struct quantity format_percent(double fraction);
