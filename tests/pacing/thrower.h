/* C++ exceptions, for a test in C. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

void throw_exception(void);

/* Returns whether `body` threw. */
bool catch_exception(void (*body)(void *data), void *data);

#ifdef __cplusplus
}
#endif
