/* Writes a web page that needs nothing but itself: style, scripts and data are inside it.
 *
 * A page is a JavaScript module that builds the document from `pageData()`. It imports the modules
 * of this folder, and its own, by their paths from the project's root:
 *
 *   dom.js     elements, tables, legends and colours     chart.js  lines and points on two axes
 *   format.js  durations, sizes and counts as text       boxes.js  rows of boxes: lanes, flames
 *
 *   CMake:  brigade_embed(brigade_trial trial_scripts page.js)
 *   C:      extern const struct page_file trial_scripts[];
 *           page_write(path, "Policies", trial_scripts, data, &error); */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

struct page_file {
  const char *name, *text;
};

/* `scripts` ends with a row of zeroes, and the page runs the first. */
bool page_write(const char *path, const char *title, const struct page_file *scripts,
                const json_t *data, GError **error);

/* For brigade_embed: defines `label` as the text of a file. */
#define PAGE_INCLUDE(label, path) \
  extern const char(label)[];     \
  __asm__(".pushsection .rodata\n" #label ": .incbin \"" path "\"\n.byte 0\n.popsection")
