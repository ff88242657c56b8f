/* Usage: bench-vms METER PROGRAMS LIBRARIES CASE
 *
 * Runs one case on a real VM, with the folder LIBRARIES ahead of the system's, and prints its
 * figures. What must be compiled first is kept in the user's cache, under the hash of its source.
 */
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "tools/bench/vms/meter.h"

/* The meter is preloaded through this, since LD_PRELOAD splits a path at its spaces. */
#define LIBRARY_FD 98

static const struct vm {
  const char *name, *source;
  const char *build, *product; /* optional */
  const char *command;         /* a format, for the workload and its size */
} vms[] = {
    {"guile", "programs.scm",
     "guile -c '((@ (system base compile) compile-file) \"programs.scm\" #:output-file "
     "\"programs.go\")'",
     "programs.go", "guile -c '(load-compiled \"programs.go\")' %s %s"},
    {"ecl", "programs.lisp", .command = "ecl --norc --shell programs.lisp %s %s"},
    {"neko", "programs.neko", "nekoc programs.neko", "programs.n", "neko programs.n %s %s"},
    {"nix", "programs.nix",
     .command = "nix-instantiate --store dummy:// --eval programs.nix -A result --argstr workload "
                "%s --argstr size %s"},
    {"crystal", "programs.cr", "crystal build --release programs.cr", "programs",
     "./programs %s %s"},
};

static const struct job {
  const char *name, *size;
  const char *command; /* in place of the VM's */
} jobs[] = {
    {"guile-trees", "20"},
    {"guile-tables", "16"},
    {"guile-compiler", "ice-9/pretty-print.scm"},
    {"guile-start", .command = "guile -c 1"},
    {"ecl-trees", "19"},
    {"ecl-tables", "15"},
    {"neko-trees", "18"},
    {"neko-tables", "16"},
    {"nix-trees", "19"},
    {"nix-tables", "15"},
    {"crystal-trees", "19"},
    {"crystal-tables", "17"},
    {"crystal-compiler", .command = "crystal build --no-codegen programs.cr"},
};

static void check(bool succeeded, GError **error) {
  if (succeeded) return;
  fprintf(stderr, "%s\n", *error ? (*error)->message : g_strerror(errno));
  exit(EXIT_FAILURE);
}

static void enter_workshop(const struct vm *vm, const char *programs) {
  g_autoptr(GError) error = NULL;
  g_autofree char *path = g_build_filename(programs, vm->source, NULL);
  g_autofree char *text = NULL;
  check(g_file_get_contents(path, &text, NULL, &error), &error);
  g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
  g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "brigade", hash, NULL);
  check(g_mkdir_with_parents(folder, 0700) == 0 && g_chdir(folder) == 0, &error);
  if (vm->product && g_file_test(vm->product, G_FILE_TEST_EXISTS)) return;
  check(g_file_set_contents(vm->source, text, -1, &error), &error);
  if (!vm->build) return;
  g_autofree char *chatter = NULL;
  int status = 0;
  check(g_spawn_command_line_sync(vm->build, &chatter, NULL, &status, &error) &&
            g_spawn_check_wait_status(status, &error),
        &error);
}

static char *checksum_of(int output) {
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
  guchar buffer[4096];
  for (ssize_t bytes; (bytes = read(output, buffer, sizeof buffer)) > 0;)
    g_checksum_update(checksum, buffer, bytes);
  return g_strdup(g_checksum_get_string(checksum));
}

static void die_with_parent(void *unused) {
  (void)unused;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void measure(const char *command, int meter_library, const char *time_name) {
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) words = NULL;
  int meter[2], output = -1, status = 0;
  GPid child = 0;
  check(g_shell_parse_argv(command, NULL, &words, &error) &&
            g_unix_open_pipe(meter, FD_CLOEXEC, &error),
        &error);
  gint64 began_us = g_get_monotonic_time();
  check(g_spawn_async_with_pipes_and_fds(
            NULL, (const char *const *)words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
            die_with_parent, NULL, -1, -1, -1, (int[]){meter[1], meter_library},
            (int[]){METER_FD, LIBRARY_FD}, 2, &child, NULL, &output, NULL, &error),
        &error);
  close(meter[1]);
  g_autofree char *checksum = checksum_of(output);
  struct rusage usage;
  check(wait4(child, &status, 0, &usage) == child && g_spawn_check_wait_status(status, &error),
        &error);
  gint64 wall_us = g_get_monotonic_time() - began_us;
  struct meter_reading reading;
  errno = ENODATA;
  check(read(meter[0], &reading, sizeof reading) == sizeof reading, &error);
  printf(
      "{\"%s\": %.3f, \"stopped_ms\": %.3f, \"pause_max_ms\": %.3f, \"peak_rss_mib\": %.2f, "
      "\"collections\": %" G_GUINT64_FORMAT ", \"checksum\": \"%s\"}\n",
      time_name, (double)wall_us / 1e3, (double)reading.paused_ns / 1e6,
      (double)reading.longest_ns / 1e6, (double)usage.ru_maxrss / 1024, reading.pauses, checksum);
}

int main(int argc, char **argv) {
  const struct job *job = NULL;
  for (size_t i = 0; argc == 5 && i < G_N_ELEMENTS(jobs); i++)
    if (g_str_equal(argv[4], jobs[i].name)) job = &jobs[i];
  if (!job) {
    fputs("the cases of this suite take no flags\n", stderr);
    return 2;
  }
  const struct vm *vm = vms;
  while (!g_str_has_prefix(job->name, vm->name)) vm++;
  enter_workshop(vm, argv[2]);
  int meter_library = open(argv[1], O_RDONLY | O_CLOEXEC);
  check(meter_library >= 0, &(GError *){NULL});
  g_setenv("LD_PRELOAD", "/proc/self/fd/" G_STRINGIFY(LIBRARY_FD), true);
  g_setenv("LD_LIBRARY_PATH", argv[3], true);
  g_autofree char *command =
      job->command ? g_strdup(job->command)
                   : g_strdup_printf(vm->command, job->name + strlen(vm->name) + 1, job->size);
  measure(command, meter_library, g_str_has_suffix(job->name, "-start") ? "start_ms" : "wall_ms");
  return 0;
}
