/* Turns text into a syntax tree. It knows nothing of the heap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_NESTING = 200, MAX_SOURCE_BYTES = 16 << 20 };

enum syntax_kind { SYNTAX_LIST, SYNTAX_NAME, SYNTAX_STRING, SYNTAX_INTEGER };

struct syntax {
  enum syntax_kind kind;
  unsigned line;
  size_t length; /* a list's items, or the bytes of `text` */
  union {
    struct syntax *first;
    const char *text; /* within the source, and not terminated */
    intptr_t integer;
  };
  struct syntax *next;
};

struct reading {
  struct syntax *forms; /* a list of them all; release it with free_syntax, even after an error */
  const char *error;    /* NULL if all is well */
  unsigned line;        /* of the error */
};

/* Replaces the escapes in `source` in place. */
struct reading read_source(char *source, size_t length);
void free_syntax(struct syntax *syntax);
