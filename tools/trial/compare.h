/* Measures every combination that a request names, and reports them side by side. */
#pragma once

#include "tools/trial/request.h"

void compare(struct request *request);

/* Prints `summary` if the request wants JSON, or else the sentence; frees `summary`. */
__attribute__((format(printf, 3, 4))) void print_verdict(const struct request *request,
                                                         json_t *summary, const char *format, ...);
