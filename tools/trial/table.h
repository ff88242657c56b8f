/* A comparison as text. It is printed from the JSON, so the two cannot disagree. */
#pragma once

#include <jansson.h>

/* Rows come in groups of `policies`. */
void print_table(const json_t *report, size_t policies);
