/* What the VM keeps alive, and what it lets go. */
#include "tests/example_vm/fixture.h"

static void on_collecting_plans(void (*check)(struct session *session)) {
  FOR_EACH (plan) {
    if (plan->never_collects) continue;
    struct session session;
    begin(&session, 3, NULL, "plan=%s,heap-max=8M,verify=on", plan->name);
    CU_ASSERT(gives(&session, "(import \"common.sexp\")", ""));
    check(&session);
    end(&session);
  }
}

static void check_weak_entries(struct session *session) {
  CU_ASSERT(
      gives(session,
            "(define w (weak-map)) (define head (object))"
            "(let chain ((key head) (left 1500))"
            "  (if (< 0 left) (chain (first (weak-put! w key (list (object) key))) (- left 1))))"
            "(collect) (print (weak-size w)) (set! head nil) (collect) (print (weak-size w))",
            "1500\n0"));
}

static void test_weak_entries_last_as_long_as_their_keys(void) {
  on_collecting_plans(check_weak_entries);
}

static size_t count_symbols(struct session *session) {
  live_bytes(session);
  size_t count = 0;
  for (size_t i = 0; i < session->vm->symbols.capacity; i++)
    count += session->vm->symbols.entries[i].symbol != NULL;
  return count;
}

static void check_symbols(struct session *session) {
  size_t before = count_symbols(session);
  CU_ASSERT(gives(session,
                  "(define kept (symbol \"s7\")) (define unused (list 1 2))"
                  "(for 0 3000 (lambda (i) (symbol (string \"s\" i))))",
                  ""));
  CU_ASSERT_EQUAL(count_symbols(session), before + 3);
  CU_ASSERT(gives(session, "(print (= kept 's7) unused)", "true (1 2)"));
}

static void test_the_vms_buckets_keep_globals_and_sweep_other_symbols(void) {
  on_collecting_plans(check_symbols);
}

/* One task is kept, and must keep neither its stack nor the tasks that were queued beside it. */
static void check_tasks(struct session *session) {
  CU_ASSERT(gives(session,
                  "(define w (weak-map)) (define kept nil)"
                  "(let ((tasks (make-vector 300)) (gate (fork (sum 0 3000 (lambda (i) i)))))"
                  "  (for 0 300 (lambda (i) (let ((local (list i)))"
                  "    (weak-put! w local 0)"
                  "    (weak-put! w (vector-set! tasks i (fork (join gate) (first local))) 0))))"
                  "  (set! kept (vector-get tasks 150)))",
                  ""));
  CU_ASSERT(gives(session, "(collect) (print (weak-size w) (join kept))", "1 150"));
}

static void test_nothing_keeps_a_finished_task_or_its_stack(void) {
  on_collecting_plans(check_tasks);
}

static void check_exhaustion(struct session *session) {
  uint64_t before = live_bytes(session);
  CU_ASSERT(gives(session, "\n(let grow ((list nil)) (grow (cons (make-vector 200) list)))",
                  "test.sexp:2: out of memory"));
  CU_ASSERT_EQUAL(live_bytes(session), before);
  CU_ASSERT(gives(session, "(print (vector-length (make-vector 100000)))", "100000"));
}

static void test_a_full_heap_is_an_error_that_leaves_nothing_behind(void) {
  on_collecting_plans(check_exhaustion);
}

static void test_objects_pay_only_for_the_properties_that_they_have(void) {
  struct session session;
  begin(&session, 1, NULL, "plan=mark-sweep");
  CU_ASSERT(gives(&session, "(define o nil) (define keys '(a b c))", ""));
  uint64_t before = live_bytes(&session);
  static const struct {
    const char *script;
    uint64_t bytes;
  } steps[] = {
      {"(set! o (object))", 16}, {"(put! o 'a 1)", 16 + 32}, {"(put! o 'b 1)", 16 + 16 + 96}};
  for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
    CU_ASSERT(gives(&session, steps[i].script, ""));
    CU_ASSERT_EQUAL(live_bytes(&session) - before, steps[i].bytes);
  }
  end(&session);
}

static void test_loading_a_module_is_a_ramp_up_and_running_it_is_not(void) {
  struct session session;
  begin(&session, 1, NULL, "plan=mark-sweep");
  CU_ASSERT(gives(&session, "(import \"common.sexp\") (for 0 20000 list)", ""));
  live_bytes(&session);
  struct brg_stats stats = brg_heap_stats(session.vm->heap);
  CU_ASSERT(stats.suspended_bytes > 2000 && stats.suspended_bytes < stats.allocated_bytes / 10);
  CU_ASSERT_EQUAL(stats.resumed_bytes, 0);
  CU_ASSERT(
      gives(&session, "'(a b c) (if)", "test.sexp:1: expected (if test value ... [otherwise])"));
  CU_ASSERT(brg_heap_stats(session.vm->heap).resumed_bytes > 0);
  end(&session);
}

int main(int argc, char **argv) {
  return brg_test_main(
      argc, argv,
      (struct brg_test[]){BRG_TEST(test_weak_entries_last_as_long_as_their_keys),
                          BRG_TEST(test_the_vms_buckets_keep_globals_and_sweep_other_symbols),
                          BRG_TEST(test_nothing_keeps_a_finished_task_or_its_stack),
                          BRG_TEST(test_a_full_heap_is_an_error_that_leaves_nothing_behind),
                          BRG_TEST(test_objects_pay_only_for_the_properties_that_they_have),
                          BRG_TEST(test_loading_a_module_is_a_ramp_up_and_running_it_is_not),
                          {0}});
}
