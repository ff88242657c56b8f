/* A profile as the tool holds it: every frame has a name, and equal stacks are one site. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* The newest that this release reads, and the one that it writes. */
enum { PROFILE_VERSION = 1 };

enum measure { PEAK, HIGH_WATER, NOW, ALLOCATED, OBJECTS, MEASURES };

extern const struct measure_info {
  const char *key;    /* in the file */
  const char *option; /* for --by */
  const char *title;
} measures[MEASURES];

/* Text is valid UTF-8. `file` may be empty, and `line` 0. */
struct frame {
  char *function, *file;
  uint32_t line;
  char *label; /* all three */
  unsigned number;
};

struct site {
  uint64_t amounts[MEASURES];
  GBytes *stack; /* of pointers to frames, innermost first */
};

/* Sites, one for each stack. */
struct sites {
  GPtrArray *all;
  GHashTable *by_stack;
  uint64_t totals[MEASURES];
};

struct profile {
  json_t *about; /* the file's fields, but for its sites and frames */
  GPtrArray *frames;
  GHashTable *frames_by_label;
  struct sites sites;
  GPtrArray *notes; /* what the reader of a report should know */
};

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);

const struct frame *profile_frame(struct profile *profile, const char *function, const char *file,
                                  uint32_t line);

/* A number or a text of `about`; 0 or empty if it is missing. */
uint64_t profile_number(const struct profile *profile, const char *key);
const char *profile_text(const struct profile *profile, const char *key);

/* The peak, unless no full collection has measured it. */
enum measure profile_main_measure(const struct profile *profile);

/* In the file's own format. */
json_t *profile_as_json(const struct profile *profile);

struct sites sites_create(void);
void sites_destroy(struct sites *sites);
void sites_add(struct sites *sites, const struct frame *const *stack, size_t depth,
               const uint64_t amounts[MEASURES]);

/* Largest first. */
void sites_sort(struct sites *sites, enum measure measure);

static inline const struct frame *const *site_stack(const struct site *site, size_t *depth) {
  const void *frames = g_bytes_get_data(site->stack, depth);
  *depth /= sizeof(struct frame *);
  return (const struct frame *const *)frames;
}
