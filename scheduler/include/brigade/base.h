/* What all of Brigade's headers share: the version, linkage and errors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BRG_VERSION "0.1.0"

/* Changes whenever code compiled against the old headers would misread the library. */
#define BRG_ABI 1

#ifdef __cplusplus
#define BRG_API extern "C" __attribute__((visibility("default")))
#else
#define BRG_API extern __attribute__((visibility("default")))
#endif

#define BRG_INLINE static inline __attribute__((always_inline, unused))
#define BRG_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define BRG_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum brg_status {
  BRG_OK,
  BRG_INVALID,   /* a bad argument or option */
  BRG_NO_MEMORY, /* the system refused memory or another resource */
  BRG_CLOSED,    /* the bucket has already drained in this round */
};

/* A call that fails fills this in, unless it is given NULL. */
struct brg_error {
  enum brg_status status;
  char message[256];
};
