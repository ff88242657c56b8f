/* When and where reports are written, and what their text can hold. */
#include <glib.h>
#include <unistd.h>

#include "tests/profile/fixture.h"

static const char *occasion_of(const json_t *report) {
  return report ? json_string_value(json_object_get(report, "occasion")) : "";
}

static void read_at_failure(struct brg_mutator *mutator, size_t bytes) {
  (void)bytes;
  vm_of(mutator)->test = read_report("profile");
}

static void test_running_out_of_memory_writes_a_report_before_the_callback(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {.binding.out_of_memory = read_at_failure};
    start_profiled(&vm, plan, "profile-exact=on,heap-max=4M");
    site = "leak";
    size_t count = vm_grow(&vm.main, &vm.global, SIZE_MAX, KIB);
    json_auto_t *report = vm.test;
    CU_ASSERT_STRING_EQUAL(occasion_of(report), "out of memory");
    CU_ASSERT_EQUAL(amount(report, "leak", plan.traits & COLLECTS ? "peak" : "high_water"),
                    (int64_t)(count * KIB));
    remove("profile");
    CU_ASSERT_PTR_NULL(brg_alloc(vm.main.mutator, SIZE_MAX));
    CU_ASSERT_PTR_NULL(vm.test); /* there was nothing new to write */
    vm_stop(&vm);
  }
}

static void test_each_heap_reports_as_it_ends_where_it_began(void) {
  struct vm first = {0}, second = {0}, third = {0};
  start_profiled(&first, default_plan, "profile-exact=on");
  start_profiled(&second, default_plan, "profile-exact=on");
  start_profiled(&third, default_plan, "profile=of-%p.json");
  vm_new(&second.main, 0, 0);
  g_autofree char *folder = g_get_current_dir();
  CU_ASSERT_EQUAL(chdir("/"), 0);
  vm_stop(&first);
  vm_stop(&second);
  vm_stop(&third);
  CU_ASSERT_EQUAL_FATAL(chdir(folder), 0);
  g_autofree char *named = g_strdup_printf("of-%d.json", getpid());
  json_auto_t *one = read_report("profile"), *two = read_report("profile-2");
  json_auto_t *three = read_report(named);
  CU_ASSERT_EQUAL(amount(one, NULL, "objects"), 0);
  CU_ASSERT_EQUAL(amount(two, NULL, "objects"), 1);
  CU_ASSERT_STRING_EQUAL(occasion_of(three), "heap destroyed");
}

static bool is_refused(const char *options, const char *reason) {
  struct brg_error error = {0};
  struct brg_heap_spec spec = {.binding = &(struct brg_binding){.scan = vm_scan},
                               .options = options};
  return !brg_heap_create(&spec, &error) && strstr(error.message, "option profile") &&
         strstr(error.message, reason);
}

static void test_a_file_that_cannot_be_written_is_an_error_that_says_why(void) {
  CU_ASSERT(is_refused("profile=missing/profile", "No such file"));
  CU_ASSERT(is_refused("profile=.", "Is a directory"));
  CU_ASSERT(is_refused("profile=/dev/null/profile", "Not a directory"));
  g_autofree char *too_long = g_strdup_printf("profile=%0300d", 0);
  CU_ASSERT(is_refused(too_long, "longer than"));

  struct vm vm = {0};
  struct brg_error error;
  start_profiled(&vm, default_plan, "");
  CU_ASSERT_EQUAL(brg_profile_write(vm.heap, "missing/profile", &error), BRG_INVALID);
  CU_ASSERT_PTR_NOT_NULL(strstr(error.message, "missing/profile: No such file"));
  vm_stop(&vm);
  start_profiled(&vm, default_plan, "profile=Off");
  CU_ASSERT_EQUAL(brg_profile_write(vm.heap, "profile", &error), BRG_INVALID);
  CU_ASSERT_PTR_NOT_NULL(strstr(error.message, "profiler is off"));
  vm_stop(&vm);
}

static void test_a_link_is_written_through(void) {
  struct vm vm = {0};
  CU_ASSERT_EQUAL(symlink("target", "link"), 0);
  start_profiled(&vm, default_plan, "profile=link");
  vm_stop(&vm);
  json_auto_t *report = read_report("target");
  CU_ASSERT_PTR_NOT_NULL(report);
}

static void add_endless_frames(void *thread, struct brg_frames *frames) {
  (void)thread;
  while (brg_add_frame(frames, site, NULL, 0)) {
  }
}

static void test_any_name_and_any_depth_give_a_whole_report(void) {
  g_autofree char *endless = g_strnfill(5000, 'x'), *kept = g_strnfill(BRG_MAX_FRAME_TEXT, 'x');
  const char *const names[][2] = {
      {"\"\\\n\x1b é€😀", "\"\\\n\x1b é€😀"},
      {"\xff\xc0\x80\xed\xa0\x80\xe2\x82", "��������"},
      {endless, kept},
  };
  struct vm vm = {.binding.call_stack = add_endless_frames};
  start_profiled(&vm, default_plan, "profile-exact=on");
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    site = names[i][0];
    vm_new(&vm.main, 0, 0);
    json_auto_t *report = request_report(&vm);
    CU_ASSERT_EQUAL(amount(report, names[i][1], "objects"), 1);
    const json_t *newest = json_array_get(json_object_get(report, "sites"), 0);
    CU_ASSERT(json_is_true(json_object_get(newest, "cut")));
  }
  site = "unnamed";
  vm_stop(&vm);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_running_out_of_memory_writes_a_report_before_the_callback),
      BRG_TEST(test_each_heap_reports_as_it_ends_where_it_began),
      BRG_TEST(test_a_file_that_cannot_be_written_is_an_error_that_says_why),
      BRG_TEST(test_a_link_is_written_through),
      BRG_TEST(test_any_name_and_any_depth_give_a_whole_report),
      {0}};
  enter_scratch_folder();
  return brg_test_main(argc, argv, tests);
}
