#include "objects.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>

value new_string(struct thread *t, const char *text, size_t length) {
  value string = from_object(allocate(t, STRING, length, length + 1));
  if (text) memcpy(text_of(string), text, length);
  text_of(string)[length] = '\0'; /* a leaf is not born zeroed */
  return string;
}

value build_list(struct thread *t, size_t length) {
  push(t, NIL);
  while (length-- > 0) push(t, build(t, PAIR, PAIR_FIELDS));
  return pop(t);
}

static atomic_flag *flag_of(value object) { return (atomic_flag *)to_object(object)->fields; }

value new_lock(struct thread *t) {
  value object = from_object(allocate(t, LOCK, 0, sizeof(atomic_flag)));
  unlock(object);
  return object;
}

/* The acquire pairs with the last holder's release. */
void lock(value object) {
  while (atomic_flag_test_and_set_explicit(flag_of(object), memory_order_acquire)) sched_yield();
}

void unlock(value object) { atomic_flag_clear_explicit(flag_of(object), memory_order_release); }

const char *type_name(enum type type) {
  switch (type) {
    case STRING: return "a string";
    case PAIR: return "a pair";
    case VECTOR: return "a vector";
    case SYMBOL: return "a symbol";
    case CLOSURE: return "a function";
    case INSTANCE: return "an object";
    case WEAK_MAP: return "a weak map";
    case TASK: return "a task";
    default: return "a part of the VM";
  }
}

const char *describe(value v) {
  if (object_or_null(v)) return type_name(to_object(v)->type);
  if (is_integer(v)) return "an integer";
  if (is_primitive(v)) return type_name(CLOSURE);
  if (is_nil(v)) return "nil";
  return is_true(v) ? "true" : "false";
}

/* Vectors are only described. Pairs cannot change, so a list has no cycle to get lost in. */
static void print_nested(FILE *out, value v, int depth) {
  enum { MAX_DEPTH = 100 };
  if (is_integer(v)) {
    fprintf(out, "%" PRIdPTR, to_integer(v));
  } else if (is_a(v, STRING)) {
    fwrite(text_of(v), 1, count_of(v), out);
  } else if (is_a(v, SYMBOL)) {
    print_nested(out, get(v, SYMBOL_NAME), depth);
  } else if (is_a(v, PAIR) && depth < MAX_DEPTH) {
    for (char before = '('; is_a(v, PAIR); before = ' ', v = get(v, PAIR_REST)) {
      fputc(before, out);
      print_nested(out, get(v, PAIR_FIRST), depth + 1);
    }
    if (!is_nil(v)) {
      fputs(" . ", out);
      print_nested(out, v, depth + 1);
    }
    fputc(')', out);
  } else {
    fprintf(out, object_or_null(v) || is_primitive(v) ? "<%s>" : "%s", describe(v));
  }
}

void print_value(FILE *out, value v) { print_nested(out, v, 0); }
