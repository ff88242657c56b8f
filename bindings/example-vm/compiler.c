/* A function's fields and instructions pile up on the thread's stack, where they are roots, until
 * `build` turns them into a code object. */
#include "compiler.h"

#include <string.h>

#include "interpreter.h"
#include "objects.h"

/* Mirrors a scope object. Each of `names` is a name, or a list that starts with one. */
struct scope {
  const struct scope *parent;
  const struct syntax *names;
  size_t count;
};

struct compiler {
  struct thread *t;
  struct position at;
  const value *file;
  value *code; /* where the current function starts on the stack */
  const struct scope *scope;
  unsigned scopes;
};

static void compile(struct compiler *c, const struct syntax *form, bool is_tail);

/* ---- Emitting ---- */

static value *emit(struct compiler *c, enum op op, value operand) {
  push(c->t, from_integer((intptr_t)c->at.line << OP_BITS | op));
  return push(c->t, operand);
}

/* Until they land, the jumps to one place form a list through their operands. */
static value *emit_jump(struct compiler *c, enum op op, const value *others) {
  return emit(c, op, from_integer(others ? others - c->code : 0));
}

static void land(struct compiler *c, value *jumps) {
  while (jumps) {
    intptr_t next = to_integer(*jumps);
    *jumps = from_integer(c->t->top - c->code);
    jumps = next ? c->code + next : NULL;
  }
}

/* ---- Names and data ---- */

static bool is_named(const struct syntax *form, const char *text, size_t length) {
  return form->kind == SYNTAX_NAME && form->length == length && !memcmp(form->text, text, length);
}

static const struct syntax *name_in(const struct syntax *form) {
  return form->kind == SYNTAX_LIST && form->first ? form->first : form;
}

static value symbol_for(struct compiler *c, const struct syntax *name) {
  if (name->kind != SYNTAX_NAME) fail(c->t, "expected a name");
  return intern_text(c->t, name->text, name->length);
}

static void emit_variable(struct compiler *c, const struct syntax *name, enum op local,
                          enum op global) {
  intptr_t up = 0;
  for (const struct scope *scope = c->scope; scope && name->kind == SYNTAX_NAME;
       scope = scope->parent, up++) {
    const struct syntax *other = scope->names;
    for (intptr_t i = 0; i < (intptr_t)scope->count; i++, other = other->next) {
      if (!is_named(name_in(other), name->text, name->length)) continue;
      emit(c, local, from_integer(up << OP_BITS | i));
      return;
    }
  }
  emit(c, global, symbol_for(c, name));
}

static value datum(struct compiler *c, const struct syntax *form) {
  if (form->kind == SYNTAX_INTEGER) return from_integer(form->integer);
  if (form->kind == SYNTAX_STRING) return new_string(c->t, form->text, form->length);
  if (form->kind == SYNTAX_NAME) return symbol_for(c, form);
  for (const struct syntax *item = form->first; item; item = item->next) push(c->t, datum(c, item));
  return build_list(c->t, form->length);
}

static void open_scope(struct compiler *c, struct scope *scope) {
  if (++c->scopes > MAX_NESTING) fail(c->t, "scopes are nested more than %d deep", MAX_NESTING);
  scope->parent = c->scope;
  c->scope = scope;
}

static void close_scope(struct compiler *c) {
  c->scope = c->scope->parent;
  c->scopes--;
}

/* ---- Functions ---- */

static void compile_body(struct compiler *c, const struct syntax *forms, bool is_tail) {
  if (!forms) emit(c, OP_CONSTANT, NIL);
  for (; forms; forms = forms->next) {
    compile(c, forms, is_tail && !forms->next);
    if (forms->next) emit(c, OP_POP, NIL);
  }
}

static value compile_function(struct compiler *c, const char *name, size_t name_length,
                              const struct syntax *parameters, const struct syntax *body) {
  struct scope scope = {.names = parameters};
  for (; parameters; parameters = parameters->next)
    if (++scope.count > OP_MASK) fail(c->t, "a function has at most %d parameters", OP_MASK);
  value *outer = c->code;
  c->code = push(c->t, new_string(c->t, name, name_length));
  push(c->t, *c->file);
  push(c->t, from_integer((intptr_t)scope.count));
  open_scope(c, &scope);
  compile_body(c, body, true);
  close_scope(c);
  emit(c, OP_RETURN, NIL);
  value code = build(c->t, CODE, (size_t)(c->t->top - c->code));
  c->code = outer;
  return code;
}

static void emit_named_closure(struct compiler *c, const struct syntax *name,
                               const struct syntax *parameters, const struct syntax *body) {
  if (name->kind != SYNTAX_NAME) fail(c->t, "expected a name");
  emit(c, OP_CLOSURE, compile_function(c, name->text, name->length, parameters, body));
}

static const struct syntax *items_of(struct compiler *c, const struct syntax *list) {
  if (!list || list->kind != SYNTAX_LIST) fail(c->t, "expected a list in parentheses");
  return list->first;
}

static const struct syntax *only_names(struct compiler *c, const struct syntax *first) {
  for (const struct syntax *item = first; item; item = item->next)
    if (item->kind != SYNTAX_NAME) fail(c->t, "expected a parameter's name");
  return first;
}

/* ---- Special forms. Each gets its keyword, whose `next` are its parts. ---- */

static void compile_quote(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  (void)is_tail;
  emit(c, OP_CONSTANT, datum(c, keyword->next));
}

static void compile_begin(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  compile_body(c, keyword->next, is_tail);
}

static void compile_lambda(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  (void)is_tail;
  emit_named_closure(c, keyword, only_names(c, items_of(c, keyword->next)), keyword->next->next);
}

static void compile_define(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  (void)is_tail;
  const struct syntax *target = keyword->next, *name = name_in(target);
  if (c->scopes > 1) fail(c->t, "define is for the top level; use let here");
  if (name == target && target->next->next) fail(c->t, "expected (define name value)");
  if (name == target)
    compile(c, target->next, false);
  else
    emit_named_closure(c, name, only_names(c, name->next), target->next);
  emit(c, OP_DEFINE, symbol_for(c, name));
}

static void compile_set(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  (void)is_tail;
  compile(c, keyword->next->next, false);
  emit_variable(c, keyword->next, OP_SET_LOCAL, OP_SET_GLOBAL);
}

static void compile_if(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  value *exits = NULL;
  const struct syntax *test = keyword->next;
  for (; test && test->next; test = test->next->next) {
    compile(c, test, false);
    value *otherwise = emit_jump(c, OP_JUMP_UNLESS, NULL);
    compile(c, test->next, is_tail);
    exits = emit_jump(c, OP_JUMP, exits);
    land(c, otherwise);
  }
  compile_body(c, test, is_tail);
  land(c, exits);
}

static void compile_and_or(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  value *exits = NULL;
  for (const struct syntax *part = keyword->next; part; part = part->next) {
    compile(c, part, is_tail && !part->next);
    if (part->next) exits = emit_jump(c, keyword->text[0] == 'a' ? OP_AND : OP_OR, exits);
  }
  land(c, exits);
}

static const struct syntax *initial_value(struct compiler *c, const struct syntax *binding) {
  if (binding->kind != SYNTAX_LIST || binding->length != 2 || binding->first->kind != SYNTAX_NAME)
    fail(c->t, "expected (name value)");
  return binding->first->next;
}

/* Each variable sees those before it. */
static void compile_bindings(struct compiler *c, const struct syntax *binding,
                             const struct syntax *body, bool is_tail) {
  if (!binding) return compile_body(c, body, is_tail);
  compile(c, initial_value(c, binding), false);
  emit(c, OP_ENTER, NIL);
  struct scope scope = {.names = binding, .count = 1};
  open_scope(c, &scope);
  compile_bindings(c, binding->next, body, is_tail);
  close_scope(c);
  emit(c, OP_LEAVE, NIL);
}

static void compile_let(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  const struct syntax *name = keyword->next;
  if (name->kind != SYNTAX_NAME) return compile_bindings(c, items_of(c, name), name->next, is_tail);

  /* A named let calls a function that can see itself. */
  const struct syntax *bindings = name->next, *binding = items_of(c, bindings);
  emit(c, OP_CONSTANT, NIL);
  emit(c, OP_ENTER, NIL);
  struct scope scope = {.names = name, .count = 1};
  open_scope(c, &scope);
  emit_named_closure(c, name, binding, bindings->next);
  close_scope(c);
  emit(c, OP_SET_LOCAL, from_integer(0));
  emit(c, OP_LEAVE, NIL);
  for (; binding; binding = binding->next) compile(c, initial_value(c, binding), false);
  emit(c, is_tail ? OP_TAIL_CALL : OP_CALL, from_integer((intptr_t)bindings->length));
}

static void compile_fork(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  (void)is_tail;
  emit_named_closure(c, keyword, NULL, keyword->next);
  emit(c, OP_FORK, NIL);
}

static void compile_join(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  (void)is_tail;
  compile(c, keyword->next, false);
  emit(c, OP_JOIN, NIL);
}

static void compile_import(struct compiler *c, const struct syntax *keyword, bool is_tail) {
  compile(c, keyword->next, false);
  emit(c, OP_IMPORT, NIL);
  emit(c, is_tail ? OP_TAIL_CALL : OP_CALL, from_integer(0));
}

static const struct special_form {
  const char *keyword, *parts;
  size_t least, most;
  void (*compile)(struct compiler *c, const struct syntax *keyword, bool is_tail);
} special_forms[] = {
    {"quote", "datum", 1, 1, compile_quote},
    {"begin", "form...", 0, SIZE_MAX, compile_begin},
    {"lambda", "(parameter...) form...", 2, SIZE_MAX, compile_lambda},
    {"define", "name value", 2, SIZE_MAX, compile_define},
    {"set!", "name value", 2, 2, compile_set},
    {"if", "test value ... [otherwise]", 2, SIZE_MAX, compile_if},
    {"and", "form...", 1, SIZE_MAX, compile_and_or},
    {"or", "form...", 1, SIZE_MAX, compile_and_or},
    {"let", "[name] ((name value)...) form...", 2, SIZE_MAX, compile_let},
    {"fork", "form...", 1, SIZE_MAX, compile_fork},
    {"join", "task", 1, 1, compile_join},
    {"import", "path", 1, 1, compile_import},
    {0},
};

static void compile_list(struct compiler *c, const struct syntax *list, bool is_tail) {
  size_t parts = list->length - 1;
  for (const struct special_form *form = special_forms; form->keyword; form++) {
    if (!is_named(list->first, form->keyword, strlen(form->keyword))) continue;
    if (parts < form->least || parts > form->most)
      fail(c->t, "expected (%s %s)", form->keyword, form->parts);
    return form->compile(c, list->first, is_tail);
  }
  for (const struct syntax *item = list->first; item; item = item->next) compile(c, item, false);
  emit(c, is_tail ? OP_TAIL_CALL : OP_CALL, from_integer((intptr_t)parts));
}

static void compile(struct compiler *c, const struct syntax *form, bool is_tail) {
  unsigned outer_line = c->at.line;
  c->at.line = form->line;
  if (form->kind == SYNTAX_NAME)
    emit_variable(c, form, OP_LOCAL, OP_GLOBAL);
  else if (form->kind == SYNTAX_LIST && form->first)
    compile_list(c, form, is_tail);
  else
    emit(c, OP_CONSTANT, datum(c, form));
  c->at.line = outer_line;
}

value compile_module(struct thread *t, const char *file, const struct syntax *forms) {
  struct compiler c = {t, {file, 1}};
  t->compiling = &c.at;
  c.file = push(t, new_string(t, file, strlen(file)));
  value code = compile_function(&c, "module", strlen("module"), NULL, forms->first);
  t->top[-1] = code; /* in the file's place */
  push(t, NIL);
  value closure = build(t, CLOSURE, CLOSURE_FIELDS);
  t->compiling = NULL;
  return closure;
}
