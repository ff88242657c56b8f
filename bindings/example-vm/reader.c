#include "reader.h"

#include <stdlib.h>
#include <string.h>

#include "value.h"

struct reader {
  char *at, *end;
  unsigned line, depth;
  struct reading result;
};

static bool refuse(struct reader *r, unsigned line, const char *error) {
  r->result.error = error;
  r->result.line = line;
  return false;
}

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }
static bool is_space(char c) { return is_one_of(c, " \t\r\n\f"); }

/* Skips spaces and comments, and returns whether anything follows. */
static bool skip_blanks(struct reader *r) {
  for (bool in_comment = false; r->at < r->end; r->at++) {
    in_comment = *r->at == ';' || (in_comment && !is_one_of(*r->at, "\r\n"));
    if (!in_comment && !is_space(*r->at)) return true;
    r->line += *r->at == '\n';
  }
  return false;
}

static bool add(struct reader *r, struct syntax **place, struct syntax node) {
  *place = malloc(sizeof node);
  if (!*place) return refuse(r, r->line, "out of memory");
  **place = node;
  return true;
}

static bool read_string(struct reader *r, struct syntax *node) {
  char *text = ++r->at;
  *node = (struct syntax){SYNTAX_STRING, r->line, .text = text};
  while (r->at < r->end && *r->at != '"') {
    char c = *r->at++;
    if (c == '\r' && r->at < r->end && *r->at == '\n') continue;
    r->line += c == '\n';
    if (c == '\\' && r->at < r->end) {
      c = *r->at++;
      if (!is_one_of(c, "nt\"\\")) return refuse(r, r->line, "unknown escape in a string");
      if (c == 'n') c = '\n';
      if (c == 't') c = '\t';
    }
    text[node->length++] = c;
  }
  if (r->at == r->end) return refuse(r, node->line, "this string is never closed");
  r->at++;
  return true;
}

/* A name, or an integer if it starts like one. */
static bool read_atom(struct reader *r, struct syntax *node) {
  const char *text = r->at;
  for (; r->at < r->end && !is_space(*r->at) && !is_one_of(*r->at, "()\";'"); r->at++)
    if ((unsigned char)*r->at < ' ') return refuse(r, r->line, "stray control character");
  *node = (struct syntax){SYNTAX_NAME, r->line, (size_t)(r->at - text), .text = text};

  const char *digit = text + is_one_of(*text, "+-");
  if (digit == r->at || !is_one_of(*digit, "0123456789")) return true;
  intptr_t number = 0, sign = *text == '-' ? -1 : 1;
  for (; digit < r->at; digit++) {
    if (!is_one_of(*digit, "0123456789")) return refuse(r, r->line, "malformed integer");
    if (__builtin_mul_overflow(number, 10, &number) ||
        __builtin_add_overflow(number, sign * (*digit - '0'), &number) || number > MAX_INTEGER ||
        number < MIN_INTEGER)
      return refuse(r, r->line, "the integer does not fit in 63 bits");
  }
  *node = (struct syntax){SYNTAX_INTEGER, r->line, .integer = number};
  return true;
}

static bool read_form(struct reader *r, struct syntax **place);

/* Up to a closing parenthesis, or the end. */
static bool read_items(struct reader *r, struct syntax *list) {
  for (struct syntax **last = &list->first; skip_blanks(r) && *r->at != ')';
       last = &(*last)->next) {
    if (!read_form(r, last)) return false;
    list->length++;
  }
  return true;
}

static bool read_list(struct reader *r, struct syntax *list) {
  r->at++;
  if (!read_items(r, list)) return false;
  if (r->at == r->end) return refuse(r, list->line, "this parenthesis is never closed");
  r->at++;
  return true;
}

/* 'x is short for (quote x). */
static bool read_quotation(struct reader *r, struct syntax *list) {
  r->at++;
  list->length = 2;
  if (!skip_blanks(r) || *r->at == ')') return refuse(r, list->line, "nothing follows the quote");
  return add(r, &list->first, (struct syntax){SYNTAX_NAME, list->line, 5, .text = "quote"}) &&
         read_form(r, &list->first->next);
}

/* Links each node in before it is filled, so that an error leaves one tree to free. */
static bool read_form(struct reader *r, struct syntax **place) {
  if (!add(r, place, (struct syntax){SYNTAX_LIST, r->line})) return false;
  if (*r->at == '"') return read_string(r, *place);
  if (*r->at != '(' && *r->at != '\'') return read_atom(r, *place);
  if (++r->depth > MAX_NESTING) return refuse(r, r->line, "lists are nested more than 200 deep");
  bool ok = *r->at == '(' ? read_list(r, *place) : read_quotation(r, *place);
  r->depth--;
  return ok;
}

struct reading read_source(char *source, size_t length) {
  struct reader r = {source, source + length, .line = 1};
  if (length >= 3 && memcmp(source, "\xef\xbb\xbf", 3) == 0) r.at += 3; /* a byte order mark */
  if (length > MAX_SOURCE_BYTES)
    refuse(&r, 1, "the file is larger than 16 MiB");
  else if (add(&r, &r.result.forms, (struct syntax){SYNTAX_LIST, 1}) &&
           read_items(&r, r.result.forms) && r.at < r.end)
    refuse(&r, r.line, "this parenthesis closes nothing");
  return r.result;
}

void free_syntax(struct syntax *syntax) {
  for (struct syntax *next; syntax; syntax = next) {
    next = syntax->next;
    if (syntax->kind == SYNTAX_LIST) free_syntax(syntax->first);
    free(syntax);
  }
}
