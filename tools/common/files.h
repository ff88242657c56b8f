/* Reading JSON, and writing reports. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* `what` completes the error "PATH is not ...". `flags` are jansson's. */
json_t *read_json(const char *path, const char *what, size_t flags, GError **error);

/* On standard output, with a newline. */
void print_json(const json_t *json, size_t flags);

/* A string of any bytes: those that are not UTF-8 become U+FFFD. Null for NULL. */
json_t *json_text(const char *bytes);

static inline json_t *json_count(uint64_t value) {
  return json_integer((json_int_t)MIN(value, INT64_MAX));
}

/* fopen and fclose. The second also tells of writes that failed earlier. */
FILE *create_file(const char *path, GError **error);
bool close_file(FILE *file, const char *path, GError **error);
