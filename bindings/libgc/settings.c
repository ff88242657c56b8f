#include "bindings/libgc/settings.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_warning(char *format, uintptr_t argument) {
  dprintf(STDERR_FILENO, format, argument);
}

static void *give_up(size_t bytes) {
  (void)bytes;
  return NULL;
}

static void print_last_words(const char *message) {
  if (message && write(STDERR_FILENO, message, strlen(message)) < 0) return;
}

/* Clients chain to the hook that they replace. The stacks are scanned in any case. */
static void push_nothing(void) {}

struct settings settings = {.warner = print_warning,
                            .last_words = print_last_words,
                            .suspend_signal = SIGPWR,
                            .restart_signal = SIGXCPU};

int GC_all_interior_pointers = 1, GC_dont_gc, GC_finalize_on_demand, GC_no_dls, GC_parallel;
uintptr_t GC_gc_no, GC_free_space_divisor = 3;
char *GC_stackbottom;
void *GC_least_plausible_heap_addr, *GC_greatest_plausible_heap_addr;
gc_hook *GC_finalizer_notifier, *GC_push_other_roots = push_nothing;
gc_out_of_memory *GC_oom_fn = give_up;

void warn(const char *format, uintptr_t argument) { settings.warner((char *)format, argument); }

void fatal(const char *format, ...) {
  char cause[400], line[512];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  (void)snprintf(line, sizeof line, "brigade's libgc: %s\n", cause);
  settings.last_words(line);
  abort();
}

/* NOLINTBEGIN(bugprone-macro-parentheses): types and declarators */
#define SETTING(name, type, place)                         \
  EXPORT void GC_set_##name(type value) { place = value; } \
  EXPORT type GC_get_##name(void) { return place; }

/* It tunes a part of libgc that Brigade lacks, so it is only remembered. */
#define IDLE_SETTING(name, type, initial) \
  static type name = initial;             \
  SETTING(name, type, name)
#define IDLE_VARIABLE(name, type, initial) \
  EXPORT type GC_##name = initial;         \
  SETTING(name, type, GC_##name)
/* NOLINTEND(bugprone-macro-parentheses) */

SETTING(abort_func, gc_last_words *, settings.last_words)
SETTING(finalize_on_demand, int, GC_finalize_on_demand)
SETTING(finalizer_notifier, gc_hook *, GC_finalizer_notifier)
SETTING(free_space_divisor, uintptr_t, GC_free_space_divisor)
SETTING(no_dls, int, GC_no_dls)
SETTING(on_collection_event, gc_listener *, settings.listener)
SETTING(oom_fn, gc_out_of_memory *, GC_oom_fn)
SETTING(push_other_roots, gc_hook *, GC_push_other_roots)
SETTING(start_callback, gc_hook *, settings.start_callback)
SETTING(warn_proc, gc_warner *, settings.warner)

IDLE_VARIABLE(dont_expand, int, 0)
IDLE_VARIABLE(dont_precollect, int, 0)
IDLE_VARIABLE(full_freq, int, 19)
IDLE_VARIABLE(java_finalization, int, 1)
IDLE_VARIABLE(max_retries, uintptr_t, 0)
IDLE_VARIABLE(non_gc_bytes, uintptr_t, 0)
IDLE_VARIABLE(time_limit, unsigned long, 999999)
IDLE_SETTING(allocd_bytes_per_finalizer, uintptr_t, 10000)
IDLE_SETTING(force_unmap_on_gcollect, int, 0)
IDLE_SETTING(manual_vdb_allowed, int, 0)
IDLE_SETTING(max_prior_attempts, int, 1)
IDLE_SETTING(min_bytes_allocd, size_t, 1)
IDLE_SETTING(on_heap_resize, gc_hook *, NULL)
IDLE_SETTING(on_thread_event, gc_hook *, NULL)
IDLE_SETTING(rate, int, 10)
IDLE_SETTING(stop_func, gc_hook *, NULL)

EXPORT void GC_set_markers_count(unsigned count) { settings.markers = count; }
EXPORT int GC_get_parallel(void) { return GC_parallel; }
EXPORT int GC_get_all_interior_pointers(void) { return GC_all_interior_pointers; }
EXPORT int GC_get_suspend_signal(void) { return settings.suspend_signal; }
EXPORT int GC_get_thr_restart_signal(void) { return settings.restart_signal; }
EXPORT void GC_set_thr_restart_signal(int signal) { settings.restart_signal = signal; }
EXPORT uintptr_t GC_get_gc_no(void) { return GC_gc_no; }
EXPORT unsigned GC_get_version(void) { return 8 << 16 | 2 << 8 | 2; }

EXPORT void GC_register_has_static_roots_callback(gc_segment_filter *filter) {
  settings.segment_filter = filter;
}

/* Calls that have nothing to do here, whatever their arguments. */
static int do_nothing(void) { return 0; }
ALIAS(GC_allow_register_threads, do_nothing);
ALIAS(GC_atfork_child, do_nothing);
ALIAS(GC_atfork_parent, do_nothing);
ALIAS(GC_atfork_prepare, do_nothing);
ALIAS(GC_change_stubborn, do_nothing);
ALIAS(GC_debug_change_stubborn, do_nothing);
ALIAS(GC_debug_end_stubborn_change, do_nothing);
ALIAS(GC_deinit, do_nothing);
ALIAS(GC_enable_incremental, do_nothing);
ALIAS(GC_end_stubborn_change, do_nothing);
ALIAS(GC_get_find_leak, do_nothing);
ALIAS(GC_get_pages_executable, do_nothing);
ALIAS(GC_get_unmapped_bytes, do_nothing);
ALIAS(GC_ignore_warn_proc, do_nothing);
ALIAS(GC_incremental_protection_needs, do_nothing);
ALIAS(GC_is_incremental_mode, do_nothing);
ALIAS(GC_new_free_list, do_nothing);
ALIAS(GC_new_free_list_inner, do_nothing);
ALIAS(GC_noop1, do_nothing);
ALIAS(GC_register_describe_type_fn, do_nothing);
ALIAS(GC_set_handle_fork, do_nothing);
ALIAS(GC_set_log_fd, do_nothing);
ALIAS(GC_start_incremental_collection, do_nothing);
ALIAS(GC_start_mark_threads, do_nothing);
ALIAS(GC_start_performance_measurement, do_nothing);
