/* Names and words as people type them. */
#pragma once

#include <stdbool.h>

/* Ignores letter case, and takes _ for -. */
bool brg_same_name(const char *typed, const char *name);

/* Cuts the spaces off both ends, in place. */
char *brg_trim(char *text);
