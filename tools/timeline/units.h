/* Quantities and names as people read them. */
#pragma once

#include <stdint.h>
#include <stdio.h>

struct quantity {
  char text[32];
};

struct quantity format_duration(uint64_t ns); /* 1.25 ms */
struct quantity format_bytes(uint64_t bytes); /* 1.25 MiB */
struct quantity format_count(uint64_t count); /* 1,250 */
struct quantity format_percent(double fraction);

/* Prints a user's text so that it cannot steer the terminal, padded to `columns`. */
void print_text(FILE *out, const char *utf8, int columns);
