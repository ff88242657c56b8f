/* Options, and what a heap refuses to start with. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/plans/vm.h"

static const struct brg_binding binding = {.allows = BRG_MOVING | BRG_BARRIER, .scan = vm_scan};

static bool yields(struct brg_heap_spec spec, const char *name, const char *expected) {
  if (!spec.binding) spec.binding = &binding;
  if (EMULATED && !spec.defaults) spec.defaults = "heap-max=512M";
  struct brg_error error = {0};
  struct brg_option_value value = {0};
  struct brg_heap *heap = brg_heap_create(&spec, &error);
  if (heap) brg_heap_option(heap, name, &value, &error);
  brg_heap_destroy(heap);
  if (strcmp(value.text, expected) == 0) return true;
  printf("\n%s is '%s', not '%s'. %s\n", name, value.text, expected, error.message);
  return false;
}

static bool is_refused(struct brg_heap_spec spec, const char *mention) {
  if (!spec.binding) spec.binding = &binding;
  struct brg_error error = {0};
  struct brg_heap *heap = brg_heap_create(&spec, &error);
  brg_heap_destroy(heap);
  if (!heap && error.status == BRG_INVALID && strstr(error.message, mention))
    return !brg_heap_create(&spec, NULL);
  printf("\n'%s' is not a refusal that mentions '%s'\n", error.message, mention);
  return false;
}

static struct brg_heap_spec with(const char *options) {
  return (struct brg_heap_spec){.options = options};
}

static void test_options_may_be_written_as_people_type_them(void) {
  static const char *const spellings[] = {
      "heap-max=64M",
      "heap-max=64m",
      "heap-max=64MB",
      "heap-max=64 MiB",
      "heap-max=65536k",
      "heap-max=67108864",
      "heap-max=0.0625G",
      "HEAP_MAX=64M",
      " log = off ,\theap-max = 64M , ",
      "log=off\r\nheap-max=64M\r\n",
      "log=off\rheap-max=64M",
      "\xef\xbb\xbfheap-max=64M",
      "heap-max=1G,heap-max=64M",
  };
  for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
    CU_ASSERT(yields(with(spellings[i]), "heap-max", "64M"));
  CU_ASSERT(yields(with("heap-max=1g"), "heap-max", "1G"));
  CU_ASSERT(yields(with("heap-max=1.5G"), "Heap_Max", "1536M"));
  CU_ASSERT(yields(with("heap-max=1048577"), "heap-max", "1048577"));
  CU_ASSERT(yields(with("space-overhead=150%"), "space-overhead", "150"));
  CU_ASSERT(yields(with("verify=Yes"), "verify", "on"));
  CU_ASSERT(yields(with("verify=0"), "verify", "off"));
  CU_ASSERT(yields(with("plan=Mark_Sweep"), "plan", "mark-sweep"));
}

static void test_a_bad_size_is_refused_by_name(void) {
  static const char *const sizes[] = {
      "3XB", "12Mx", "-1",   "",   "99999999999999999999", "17179869184G", "M",
      ".",   "1.5",  "1 2M", "5T",
  };
  static const char *const names[] = {"heap-max", "heap-min"};
  for (size_t name = 0; name < 2; name++) {
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
      char option[64];
      snprintf(option, sizeof option, "%s=%s", names[name], sizes[i]);
      CU_ASSERT(is_refused(with(option), names[name]));
    }
  }
}

static void test_other_bad_options_are_refused_by_name(void) {
  static const char *const cases[][2] = {
      {"heap-max=64", "heap-max"},
      {"heap-max", "heap-max"},
      {"heep-max=1G", "heep-max"},
      {"workers=0", "workers"},
      {"workers=257", "1 to 256"},
      {"workers=2.5", "workers"},
      {"space-overhead=0", "space-overhead"},
      {"verify=maybe", "verify"},
      {"plan=best", "'best'"},
      {"log=%n%s", "'%n%s'"},
      {"=3", "unknown option"},
      {"heap-min=2G,heap-max=1G", "heap-min"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    CU_ASSERT(is_refused(with(cases[i][0]), cases[i][1]));
  CU_ASSERT(is_refused((struct brg_heap_spec){.defaults = "log=2"}, "log"));
  setenv("BRIGADE_OPTIONS", "log=2", 1);
  CU_ASSERT(is_refused(with(NULL), "BRIGADE_OPTIONS: option log"));
  unsetenv("BRIGADE_OPTIONS");
}

static void test_explicit_beats_environment_beats_default(void) {
  for (unsigned given = 1; given < 8; given++) {
    setenv("BRIGADE_OPTIONS", given & 2 ? "workers=3" : "", 1);
    struct brg_heap_spec spec = {.defaults = given & 1 ? "workers=2" : NULL,
                                 .options = given & 4 ? "workers=4" : NULL};
    CU_ASSERT(yields(spec, "workers", given & 4 ? "4" : given & 2 ? "3" : "2"));
  }
  unsetenv("BRIGADE_OPTIONS");
}

static void test_a_weaker_bound_gives_way_to_a_stronger_one(void) {
  struct brg_heap_spec lower = {.defaults = "heap-min=64M", .options = "heap-max=8M"};
  struct brg_heap_spec higher = {.defaults = "heap-max=8M", .options = "heap-min=64M"};
  CU_ASSERT(yields(lower, "heap-min", "8M"));
  CU_ASSERT(yields(higher, "heap-max", "64M"));
}

static void test_every_option_reads_back_in_a_form_that_it_accepts(void) {
  struct brg_heap *heap = brg_heap_create(&(struct brg_heap_spec){&binding}, NULL);
  CU_ASSERT_PTR_NOT_NULL_FATAL(heap);
  struct brg_option_value value;
  const struct brg_option_info *option;
  for (size_t i = 0; (option = brg_option_at(i)); i++) {
    CU_ASSERT_EQUAL(brg_heap_option(heap, option->name, &value, NULL), BRG_OK);
    CU_ASSERT_STRING_NOT_EQUAL(value.text, "auto");
    char text[512];
    snprintf(text, sizeof text, "%s=%s", option->name, value.text);
    CU_ASSERT(yields(with(text), option->name, value.text));
  }
  struct brg_error error;
  CU_ASSERT_EQUAL(brg_heap_option(heap, "colour", &value, &error), BRG_INVALID);
  CU_ASSERT_PTR_NOT_NULL(strstr(error.message, "colour"));
  brg_heap_destroy(heap);
}

static bool has_one_worker_on_one_cpu(struct plan plan) {
  (void)plan;
  cpu_set_t one = {0};
  CPU_SET(sched_getcpu(), &one);
  return sched_setaffinity(0, sizeof one, &one) == 0 && yields(with(NULL), "workers", "1");
}

static void test_workers_follow_the_cpus_that_may_be_used(void) {
  CU_ASSERT_EQUAL(run_child(has_one_worker_on_one_cpu, (struct plan){0}).status, 0);
}

static void test_auto_takes_the_best_plan_that_the_binding_allows(void) {
  for (unsigned allows = 0; allows <= (BRG_MOVING | BRG_BARRIER); allows++) {
    struct brg_heap_spec spec = {&(struct brg_binding){allows, vm_scan}};
    CU_ASSERT(yields(spec, "plan", allows & BRG_BARRIER ? "sticky-mark-sweep" : "mark-sweep"));
  }
}

static void test_a_plan_says_what_the_binding_lacks(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    CU_ASSERT(is_refused(with("plan=none"), plan.name)); /* the message lists them all */
    char option[64];
    snprintf(option, sizeof option, "plan=%s", plan.name);
    for (unsigned allows = 0; allows <= (BRG_MOVING | BRG_BARRIER); allows++) {
      struct brg_heap_spec spec = {&(struct brg_binding){allows, vm_scan}, .options = option};
      unsigned missing = plan.needs & ~allows;
      CU_ASSERT(missing ? is_refused(spec, missing & BRG_MOVING ? "BRG_MOVING" : "BRG_BARRIER")
                        : yields(spec, "plan", plan.name));
    }
  }
}

static void test_a_binding_needs_a_scan(void) {
  CU_ASSERT(is_refused((struct brg_heap_spec){&(struct brg_binding){0}}, "scan"));
  CU_ASSERT_PTR_NULL(brg_heap_create(&(struct brg_heap_spec){0}, NULL));
}

static void test_headers_of_another_abi_are_refused(void) {
  struct brg_error error;
  CU_ASSERT_PTR_NULL(brg_heap_create_for_abi(9999, &(struct brg_heap_spec){&binding}, &error));
  CU_ASSERT_EQUAL(error.status, BRG_INVALID);
  CU_ASSERT(strstr(error.message, "ABI 9999") && strstr(error.message, BRG_VERSION));
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_options_may_be_written_as_people_type_them),
      BRG_TEST(test_a_bad_size_is_refused_by_name),
      BRG_TEST(test_other_bad_options_are_refused_by_name),
      BRG_TEST(test_explicit_beats_environment_beats_default),
      BRG_TEST(test_a_weaker_bound_gives_way_to_a_stronger_one),
      BRG_TEST(test_every_option_reads_back_in_a_form_that_it_accepts),
      BRG_TEST(test_workers_follow_the_cpus_that_may_be_used),
      BRG_TEST(test_auto_takes_the_best_plan_that_the_binding_allows),
      BRG_TEST(test_a_plan_says_what_the_binding_lacks),
      BRG_TEST(test_a_binding_needs_a_scan),
      BRG_TEST(test_headers_of_another_abi_are_refused),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
