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

/* Any bytes as text that cannot steer a terminal. Free it. */
char *printable(const char *bytes);

/* The width of that text on a terminal. */
int text_columns(const char *bytes);

/* Print that text: as it is, or at the left or right of a column. */
void print_text(FILE *out, const char *bytes);
void print_left(FILE *out, const char *bytes, int columns);
void print_right(FILE *out, const char *bytes, int columns);
