#include "primitives.h"

#include <stdlib.h>
#include <string.h>

#include "objects.h"
#include "slot_maps.h"
#include "weak_maps.h"

/* `arg` points into the stack, so arg[i] is right even after a safepoint. */
#define PRIMITIVE(name) \
  static value name(struct thread *t __attribute__((unused)), value *arg __attribute__((unused)))

static size_t count_arguments(const struct thread *t, const value *arg) {
  return (size_t)(t->top - arg);
}

static value or_nil(value v) { return same(v, ABSENT) ? NIL : v; }
static value from_size(size_t size) { return from_integer((intptr_t)size); }

/* ---- Integers ---- */

static value checked(struct thread *t, __int128 number) {
  if (number < MIN_INTEGER || number > MAX_INTEGER) fail(t, "integer overflow");
  return from_integer((intptr_t)number);
}

static intptr_t divisor(struct thread *t, value v) {
  if (expect_integer(t, v) == 0) fail(t, "division by zero");
  return to_integer(v);
}

#define INTEGER(index) expect_integer(t, arg[index])
PRIMITIVE(add) { return checked(t, INTEGER(0) + INTEGER(1)); }
PRIMITIVE(subtract) { return checked(t, INTEGER(0) - INTEGER(1)); }
PRIMITIVE(multiply) { return checked(t, (__int128)INTEGER(0) * INTEGER(1)); }
PRIMITIVE(divide) { return checked(t, INTEGER(0) / divisor(t, arg[1])); }
PRIMITIVE(modulo) { return from_integer(INTEGER(0) % divisor(t, arg[1])); }
PRIMITIVE(less) { return from_bool(INTEGER(0) < INTEGER(1)); }
PRIMITIVE(identical) { return from_bool(same(arg[0], arg[1])); }
PRIMITIVE(negate) { return from_bool(!is_true(arg[0])); }

/* ---- Lists and vectors ---- */

static size_t index_below(struct thread *t, value index, size_t end) {
  if ((size_t)expect_integer(t, index) >= end)
    fail(t, "index %ld is out of range", (long)to_integer(index));
  return (size_t)to_integer(index);
}

PRIMITIVE(cons) { return build(t, PAIR, PAIR_FIELDS); }
PRIMITIVE(first) { return get(expect(t, arg[0], PAIR), PAIR_FIRST); }
PRIMITIVE(rest) { return get(expect(t, arg[0], PAIR), PAIR_REST); }
PRIMITIVE(is_pair) { return from_bool(is_a(arg[0], PAIR)); }
PRIMITIVE(list) { return build_list(t, count_arguments(t, arg)); }
PRIMITIVE(vector) { return build(t, VECTOR, count_arguments(t, arg)); }
PRIMITIVE(vector_length) { return from_size(count_of(expect(t, arg[0], VECTOR))); }

PRIMITIVE(make_vector) {
  if (INTEGER(0) < 0) fail(t, "a vector's length cannot be negative");
  return from_object(new_object(t, VECTOR, (size_t)INTEGER(0)));
}

PRIMITIVE(vector_get) {
  return get(arg[0], index_below(t, arg[1], count_of(expect(t, arg[0], VECTOR))));
}

PRIMITIVE(vector_set) {
  set(t, arg[0], index_below(t, arg[1], count_of(expect(t, arg[0], VECTOR))), arg[2]);
  return arg[2];
}

/* ---- Strings and symbols ---- */

/* The arguments as `print` shows them, one after another. */
PRIMITIVE(string) {
  char *text = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&text, &length);
  if (!stream) fail(t, "out of memory");
  for (const value *v = arg; v < t->top; v++) print_value(stream, *v);
  bool complete = !ferror(stream);
  complete &= fclose(stream) == 0;
  free(t->scratch);
  t->scratch = text; /* so that an error does not leak it */
  if (!complete) fail(t, "out of memory");
  return new_string(t, text, length);
}

PRIMITIVE(string_length) { return from_size(count_of(expect(t, arg[0], STRING))); }

PRIMITIVE(substring) {
  size_t end = index_below(t, arg[2], count_of(expect(t, arg[0], STRING)) + 1);
  size_t start = index_below(t, arg[1], end + 1);
  value part = new_string(t, NULL, end - start);
  memcpy(text_of(part), text_of(arg[0]) + start, end - start); /* only now: it may have moved */
  return part;
}

PRIMITIVE(symbol) {
  expect(t, arg[0], STRING);
  return intern(t, &arg[0]);
}

/* ---- Objects and weak maps ---- */

PRIMITIVE(object) { return new_instance(t); }
PRIMITIVE(object_size) { return from_size(count_properties(expect(t, arg[0], INSTANCE))); }

PRIMITIVE(object_get) {
  return or_nil(get_property(expect(t, arg[0], INSTANCE), expect(t, arg[1], SYMBOL)));
}

PRIMITIVE(object_set) {
  expect(t, arg[0], INSTANCE);
  expect(t, arg[1], SYMBOL);
  set_property(t, &arg[0], &arg[1], &arg[2]);
  return arg[2];
}

PRIMITIVE(weak_map) { return new_weak_map(t); }
PRIMITIVE(weak_size) { return from_size(weak_map_count(t, expect(t, arg[0], WEAK_MAP))); }
PRIMITIVE(weak_get) { return or_nil(weak_map_get(t, expect(t, arg[0], WEAK_MAP), arg[1])); }

PRIMITIVE(weak_set) {
  expect(t, arg[0], WEAK_MAP);
  weak_map_set(t, &arg[0], &arg[1], &arg[2]);
  return arg[2];
}

/* ---- The world outside ---- */

PRIMITIVE(print) {
  flockfile(t->vm->out);
  for (const value *v = arg; v < t->top; v++) {
    if (v > arg) fputc(' ', t->vm->out);
    print_value(t->vm->out, *v);
  }
  fputc('\n', t->vm->out);
  funlockfile(t->vm->out);
  return NIL;
}

PRIMITIVE(raise_error) { fail(t, "%s", text_of(string(t, arg))); }
PRIMITIVE(script_arguments) { return t->vm->arguments; }

PRIMITIVE(collect) {
  brg_collect(t->mutator);
  return NIL;
}

enum { ANY = -1 };

/* clang-format off */
static const struct primitive {
  const char *name;
  int arity;
  value (*run)(struct thread *t, value *arg);
} primitives[] = {
    {"+", 2, add}, {"-", 2, subtract}, {"*", 2, multiply}, {"/", 2, divide}, {"%", 2, modulo},
    {"<", 2, less}, {"=", 2, identical}, {"not", 1, negate},
    {"cons", 2, cons}, {"first", 1, first}, {"rest", 1, rest}, {"pair?", 1, is_pair},
    {"list", ANY, list},
    {"vector", ANY, vector}, {"make-vector", 1, make_vector}, {"vector-length", 1, vector_length},
    {"vector-get", 2, vector_get}, {"vector-set!", 3, vector_set},
    {"string", ANY, string}, {"string-length", 1, string_length}, {"substring", 3, substring},
    {"symbol", 1, symbol},
    {"object", 0, object}, {"size", 1, object_size}, {"get", 2, object_get},
    {"put!", 3, object_set},
    {"weak-map", 0, weak_map}, {"weak-size", 1, weak_size}, {"weak-get", 2, weak_get},
    {"weak-put!", 3, weak_set},
    {"print", ANY, print}, {"error", ANY, raise_error}, {"arguments", 0, script_arguments},
    {"collect", 0, collect},
};
/* clang-format on */

static void define_constant(struct thread *t, const char *name, value immediate) {
  define(t, intern_text(t, name, strlen(name)), immediate);
}

void define_primitives(struct thread *t) {
  define_constant(t, "nil", NIL);
  define_constant(t, "true", TRUE_VALUE);
  define_constant(t, "false", FALSE_VALUE);
  for (size_t i = 0; i < sizeof primitives / sizeof *primitives; i++)
    define_constant(t, primitives[i].name, (value){i << TAG_BITS | TAG_PRIMITIVE});
}

value call_primitive(struct thread *t, value primitive, value *arguments, size_t count) {
  const struct primitive *called = &primitives[primitive.bits >> TAG_BITS];
  if (called->arity != ANY && count != (size_t)called->arity)
    fail_arity(t, called->name, (size_t)called->arity, count);
  return called->run(t, arguments);
}
