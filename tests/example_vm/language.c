/* What scripts mean, and what their mistakes say. */
#include <stdlib.h>
#include <string.h>

#include "tests/example_vm/fixture.h"

struct example {
  const char *script, *outcome;
};

static const struct example meanings[] = {
    {"", ""},
    {"(print (+ 1 2) (- 1 2) (* -3 +4) (/ 7 2) (% 7 2) (< 1 2) (= 1 2))",
     "3 -1 -12 3 1 true false"},
    {"(print 4611686018427387903 -4611686018427387904)",
     "4611686018427387903 -4611686018427387904"},
    {"(print '(a (\"b\" 1) ()) (cons 1 2) (vector) first)",
     "(a (b 1) nil) (1 . 2) <a vector> <a function>"},
    {"(print (if false 1 nil 2 3) (if false 1) (if 0 1 2))", "3 nil 1"},
    {"(print (and 1 2) (and 1 false (error)) (or nil 2 (error)) (not nil))", "2 false 2 true"},
    {"(let ((x 1) (y (+ x 1)) (x 5)) (print x y))", "5 2"},
    {"(define (counter n) (lambda () (set! n (+ n 1)))) (define a (counter 0))"
     "(define b (counter 9)) (print (a) (b) (a))",
     "1 10 2"},
    {"(define g 1) (set! g (list g g)) (print g (pair? g) (pair? 1))", "(1 1) true false"},
    {"(print 0 (let up ((n 5)) (if (= n 0) nil (cons n (up (- n 1))))))", "0 (5 4 3 2 1)"},
    {"(define v (make-vector 2)) (vector-set! v 1 (list 7))"
     "(print (vector-get v 0) (vector-get v 1) (vector-length (vector 1 2 3)))",
     "nil (7) 3"},
    {"(print (substring (string \"a\\t\\\"\" 12 'z) 2 6) (string-length \"\\n\\\\\"))", "\"12z 2"},
    {"(print (= 'a1 (symbol (string 'a 1))) (= 'a 'b))", "true false"},
    {"(define o (object)) (print (size o) (get o 'a)) (put! o 'a 1) (put! o 'a 2)"
     "(print (size o) (get o 'a) (get o 'b)) (put! o 'b 3) (put! o 'a 4)"
     "(print (size o) (get o 'a) (get o 'b) (size (object)))",
     "0 nil\n1 2 nil\n2 4 3 0"},
    {"(define w (weak-map)) (define k (list 1)) (weak-put! w k 5) (weak-put! w k 6)"
     "(print (weak-get w k) (weak-get w (list 1)) (weak-size w))",
     "6 nil 1"},
    {"(define t (fork (list 1))) (define u (fork (join t))) (print 0 (join u) (join t))",
     "0 (1) (1)"},
    {"(fork (print 'unjoined))", "unjoined"},
    {"(import \"common.sexp\") (set! scale 0) (import \"./common.sexp\") (print scale (next-random "
     "1))",
     "0 48271"},
    {"\xef\xbb\xbf; saved on Windows\r\n(print\t\"a\r\nb\")\r\n(oops)",
     "a\nb\ntest.sexp:4: 'oops' is not defined"},
    {"; saved on an old Mac\r(print 1)\r", "1"},
};

static const struct example mistakes[] = {
    {"\n(print (+ 1 2)\n\n", "test.sexp:2: this parenthesis is never closed"},
    {"()\n)", "test.sexp:2: this parenthesis closes nothing"},
    {"\"a\nb\\", "test.sexp:1: this string is never closed"},
    {"\"\\q\"", "test.sexp:1: unknown escape in a string"},
    {"(')", "test.sexp:1: nothing follows the quote"},
    {"1.5", "test.sexp:1: malformed integer"},
    {"a\x01", "test.sexp:1: stray control character"},
    {"4611686018427387904", "test.sexp:1: the integer does not fit in 63 bits"},
    {"\n\n(if 1)", "test.sexp:3: expected (if test value ... [otherwise])"},
    {"(let (x 1) x)", "test.sexp:1: expected (name value)"},
    {"(lambda x x)", "test.sexp:1: expected a list in parentheses"},
    {"(lambda (1) 1)", "test.sexp:1: expected a parameter's name"},
    {"(lambda ((x 1)) x)", "test.sexp:1: expected a parameter's name"},
    {"(set! 1 2)", "test.sexp:1: expected a name"},
    {"(define x 1 2)", "test.sexp:1: expected (define name value)"},
    {"(lambda ()\n(define x 1))", "test.sexp:2: define is for the top level; use let here"},
    {"(set! missing 2)", "test.sexp:1: 'missing' is not defined"},
    {"(define (f x)\n  (+ x\n     1))\n(f 'a)", "test.sexp:2: expected an integer, not a symbol"},
    {"(define (f x) x)\n(f)", "test.sexp:2: f takes 1 argument, not 0"},
    {"(cons 1)", "test.sexp:1: cons takes 2 arguments, not 1"},
    {"(\"f\")", "test.sexp:1: expected a function, not a string"},
    {"(first nil)", "test.sexp:1: expected a pair, not nil"},
    {"(/ 1 0)", "test.sexp:1: division by zero"},
    {"(* 4611686018427387903 4611686018427387903)", "test.sexp:1: integer overflow"},
    {"(/ -4611686018427387904 -1)", "test.sexp:1: integer overflow"},
    {"(vector-get (vector 1) -1)", "test.sexp:1: index -1 is out of range"},
    {"(substring \"abc\" 3 2)", "test.sexp:1: index 3 is out of range"},
    {"(make-vector -1)", "test.sexp:1: a vector's length cannot be negative"},
    {"(make-vector 4611686018427387903)",
     "test.sexp:1: an object of 4611686018427387903 elements is too large"},
    {"(make-vector 4000000000)", "test.sexp:1: out of memory"},
    {"(weak-put! (weak-map) 1 2)", "test.sexp:1: a weak map's key cannot be an integer"},
    {"(join (fork\n(error \"100% \" '(bad))))", "test.sexp:2: 100% (bad)"},
    {"(join 1)", "test.sexp:1: expected a task, not an integer"},
    {"(define t nil)\n(set! t (fork (let wait () (if t (join t) (wait)))))\n(join t)",
     "test.sexp:3: deadlock: every task is waiting for another"},
    {"(define u nil) (set! u (fork (let wait () (if u (join u) (wait)))))",
     "test.sexp: deadlock: a task that was never joined is still waiting"},
    {"(fork (error 'stop)) (let spin () (spin))", "test.sexp:1: stop"},
    {"\n(import \"absent\")", "test.sexp:2: cannot read absent: No such file or directory"},
    {"(import \".\")", "test.sexp:1: cannot read .: Is a directory"},
};

/* Each allocation collects, so any root or barrier that C code forgets shows up. */
static void test_scripts_mean_the_same_on_every_plan_however_often_it_collects(void) {
  FOR_EACH (plan)
    for (int moves = 0; moves < 2; moves++) {
      struct session session;
      begin(&session, 1, NULL, "plan=%s,heap-max=16M,workers=1,move-everything=%s%s", plan->name,
            moves && !plan->never_collects ? "on" : "off",
            plan->never_collects ? "" : ",verify=on,collect-every=1");
      for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++)
        CU_ASSERT(gives(&session, meanings[i].script, meanings[i].outcome));
      end(&session);
    }
}

static void test_a_mistake_gives_its_file_line_and_cause_and_the_vm_goes_on(void) {
  struct session session;
  begin(&session, 2, NULL, "heap-max=16M,verify=on,collect-every=7");
  for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
    CU_ASSERT(gives(&session, mistakes[i].script, mistakes[i].outcome));
    CU_ASSERT_EQUAL(brg_ramp_current(session.vm->threads[0].mutator).depth, 0);
    CU_ASSERT(gives(&session, "(print (join (fork 1)))", "1"));
  }
  end(&session);
}

static bool repeated_gives(const char *before, const char *part, size_t times, const char *after,
                           const char *outcome) {
  char *script = malloc(strlen(before) + strlen(part) * times + strlen(after) + 1);
  char *at = stpcpy(script, before);
  while (times-- > 0) at = stpcpy(at, part);
  stpcpy(at, after);
  struct session session;
  begin(&session, 1, NULL, "heap-max=256M");
  bool ok = gives(&session, script, outcome);
  end(&session);
  free(script);
  return ok;
}

static void test_limits_are_errors(void) {
  CU_ASSERT(
      repeated_gives("", "(", 100000, "", "test.sexp:1: lists are nested more than 200 deep"));
  CU_ASSERT(
      repeated_gives("", "'", 100000, "x", "test.sexp:1: lists are nested more than 200 deep"));
  CU_ASSERT(repeated_gives("(let (", "(x 1)", 100000, ") x)",
                           "test.sexp:1: scopes are nested more than 200 deep"));
  CU_ASSERT(repeated_gives("(lambda (", "x ", 256, ") x)",
                           "test.sexp:1: a function has at most 255 parameters"));
  if (SANITIZED) return; /* the rest take millions of steps */
  CU_ASSERT(repeated_gives("", "1 ", 600000, "", "test.sexp:1: the function is too large"));
  CU_ASSERT(repeated_gives("", "        ", (2 << 20) + 1, "",
                           "test.sexp:1: the file is larger than 16 MiB"));
  CU_ASSERT(repeated_gives("(define (f) (+ 1 (f))) (f)", "", 0, "",
                           "test.sexp:1: calls are nested more than 1000000 deep"));
}

int main(int argc, char **argv) {
  return brg_test_main(
      argc, argv,
      (struct brg_test[]){
          BRG_TEST(test_scripts_mean_the_same_on_every_plan_however_often_it_collects),
          BRG_TEST(test_a_mistake_gives_its_file_line_and_cause_and_the_vm_goes_on),
          BRG_TEST(test_limits_are_errors),
          {0}});
}
