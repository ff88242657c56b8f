/* Whole programs, on several threads, on every plan and with each debugging option. */
#include "tests/example_vm/fixture.h"

static const char *const modes[] = {
    "verify=off", SANITIZED ? "verify=on,collect-every=500" : "verify=on,collect-every=15000",
    SANITIZED ? "move-everything=on,collect-every=700" : "move-everything=on,collect-every=10000"};

static void check_everywhere(const char *argument, const char *script, const char *outcome) {
  FOR_EACH (plan) {
    /* A sanitizer's small runs would hardly collect in the first mode. */
    size_t first = SANITIZED && !plan->never_collects;
    for (size_t i = first; i < (plan->never_collects ? 1 : sizeof modes / sizeof *modes); i++) {
      struct session session;
      begin(&session, 4, argument, "plan=%s,workers=3,heap-max=%s,%s", plan->name,
            plan->never_collects ? "256M" : "8M", modes[i]);
      CU_ASSERT(gives(&session, script, outcome));
      CU_ASSERT(plan->never_collects || i == 0 || brg_heap_stats(session.vm->heap).collections > 0);
      end(&session);
    }
  }
}

/* command.py computes such answers for itself. */

static void test_trees(void) {
  if (SANITIZED)
    check_everywhere("7", "(import \"trees.sexp\")", "3776 255");
  else
    check_everywhere("12", "(import \"trees.sexp\")", "122816 8191");
}

static void test_sort(void) {
  if (SANITIZED)
    check_everywhere("700", "(import \"sort.sexp\")", "757034778");
  else
    check_everywhere("20000", "(import \"sort.sexp\")", "331262036");
}

static void test_tasks(void) {
  const char *tasks = SANITIZED ? "1500" : "100000";
  check_everywhere(tasks, "(import \"tasks.sexp\")", tasks);
}

/* At every step the only task is ready, running or being stolen, and the other threads are idle. */
static void test_idle_threads_do_not_end_a_run_that_has_work_left(void) {
  struct session session;
  begin(&session, 3, SANITIZED ? "2000" : "300000", "heap-max=8M");
  CU_ASSERT(gives(&session,
                  "(import \"common.sexp\") (print (sum 0 (scale 0) (lambda (i) (join (fork 0)))))",
                  "0"));
  end(&session);
}

static void test_words(void) {
  if (SANITIZED)
    check_everywhere("2", "(import \"words.sexp\")", "106121");
  else
    check_everywhere("50", "(import \"words.sexp\")", "2724909");
}

/* The tasks meet before they begin, so that they contend from the empty map onwards. */
#define FOUR_THREADS                                                                        \
  "(import \"common.sexp\")"                                                                \
  "(define (together body)"                                                                 \
  "  (let ((here (make-vector 4))"                                                          \
  "        (start (lambda (me) (fork (vector-set! here me true)"                            \
  "           (for 0 4 (lambda (other) (let wait () (or (vector-get here other) (wait)))))" \
  "           (body me))))"                                                                 \
  "        (tasks (vector (start 0) (start 1) (start 2) (start 3))))"                       \
  "    (for 0 4 (lambda (i) (join (vector-get tasks i))))))"                                \
  "(define (key i) (symbol (string 'k i)))"

static void test_four_threads_lose_and_double_no_key_of_one_slot_map(void) {
  const char *script = FOUR_THREADS
      "(define keys (scale 0)) (define o (object))"
      "(together (lambda (me) (for 0 (/ keys 4) (lambda (i)"
      "  (put! o (key (+ me (* 4 i))) (list (+ me (* 4 i))))"
      "  (put! o (key (* 2 i)) (list (* 2 i)))" /* every thread adds these */
      "  (if (= 0 (% i 1000)) (collect))))))"
      "(print (- keys (size o)) (sum 0 keys (lambda (i) (if (= i (first (get o (key i)))) 0 1))))";
  check_everywhere(SANITIZED ? "400" : "10000", script, "0 0");
}

static void test_threads_that_promote_many_small_maps_at_once_lose_no_key(void) {
  const char *script = FOUR_THREADS
      "(define objects (make-vector (scale 0))) (define names (make-vector 12))"
      "(define (each body) (sum 0 (scale 0) (lambda (i) (body (vector-get objects i)))))"
      "(for 0 (scale 0) (lambda (i) (vector-set! objects i (object))))"
      "(for 0 12 (lambda (i) (vector-set! names i (key i))))"
      "(together (lambda (me) (each (lambda (o) (sum (* 3 me) (* 3 (+ me 1))"
      "  (lambda (i) (put! o (vector-get names i) i)))))))"
      "(print (each (lambda (o) (- 12 (size o)))))";
  check_everywhere(SANITIZED ? "100" : "3000", script, "0");
}

static void test_threads_share_a_weak_map(void) {
  const char *script = FOUR_THREADS
      "(define w (weak-map)) (define keys (make-vector (* 4 (scale 0))))"
      "(together (lambda (me) (for (* me (scale 0)) (* (+ me 1) (scale 0)) (lambda (i)"
      "  (weak-put! w (list i) i) (weak-put! w (vector-set! keys i (list i)) (list i))))))"
      "(collect) (print (sum 0 (vector-length keys)"
      "  (lambda (i) (if (= i (first (weak-get w (vector-get keys i)))) 0 1))))";
  check_everywhere(SANITIZED ? "150" : "1500", script, "0");
}

int main(int argc, char **argv) {
  return brg_test_main(
      argc, argv,
      (struct brg_test[]){BRG_TEST(test_trees),
                          BRG_TEST(test_sort),
                          BRG_TEST(test_tasks),
                          BRG_TEST(test_idle_threads_do_not_end_a_run_that_has_work_left),
                          BRG_TEST(test_words),
                          BRG_TEST(test_four_threads_lose_and_double_no_key_of_one_slot_map),
                          BRG_TEST(test_threads_that_promote_many_small_maps_at_once_lose_no_key),
                          BRG_TEST(test_threads_share_a_weak_map),
                          {0}});
}
