/* `brigade trace`: its arguments, and the directory that it records into. */
#include "tools/command.h"

#include <errno.h>
#include <unistd.h>

#include "tools/common/arguments.h"
#include "tools/trace/recording.h"

enum { KEY_USDT = 256, KEY_BUFFER };
enum { MIB = 1 << 20, DEFAULT_BUFFER_BYTES = 8 * MIB };

struct request {
  const char *output;
  char **command;
  bool usdt;
  pid_t pid;
  uint64_t buffer_bytes;
};

static const struct argp_option options[] = {
    {"output", 'o', "DIR", 0, "Record into DIR, new or empty (default: brigade-trace-DATE-TIME)"},
    {"usdt", KEY_USDT, NULL, 0, "Attach through bpftrace, as root, until Ctrl-C or PID's end"},
    {"pid", 'p', "PID", 0, "The running process for --usdt"},
    {"buffer", KEY_BUFFER, "SIZE", 0, "The ring buffer of each CPU, from 1M to 1G (default: 8M)"},
    {0}};

static const struct quantity_flag buffer_flag = {"--buffer", "a size from 1M to 1G",
                                                 &brg_size_option, MIB, 1 << 30};

static error_t parse(int key, char *text, struct argp_state *state) {
  struct request *request = state->input;
  switch (key) {
    case 'o':
      if (!*text) argp_error(state, "--output needs a directory");
      request->output = text;
      return 0;
    case KEY_USDT: request->usdt = true; return 0;
    case 'p': request->pid = (pid_t)count_argument(state, "--pid", text, 1, G_MAXINT); return 0;
    case KEY_BUFFER: request->buffer_bytes = quantity_argument(state, buffer_flag, text); return 0;
    case ARGP_KEY_ARGS: request->command = state->argv + state->next; return 0;
    case ARGP_KEY_END:
      if (request->usdt != (request->pid != 0)) argp_error(state, "--usdt and --pid go together");
      if (request->usdt == (request->command != NULL))
        argp_error(state, "give either a command to run, or --usdt --pid PID");
      return 0;
    default: return ARGP_ERR_UNKNOWN;
  }
}

static char *choose_directory(const char *output) {
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree char *dated = g_date_time_format(now, "brigade-trace-%Y%m%d-%H%M%S");
  return g_canonicalize_filename(output ? output : dated, NULL);
}

/* Adding to an old recording would mix two runs, and replacing it could destroy a rare one. */
static bool prepare_directory(const char *path) {
  if (g_mkdir_with_parents(path, 0777) != 0 || access(path, R_OK | W_OK | X_OK) != 0)
    return complain("cannot record into %s: %s", path, g_strerror(errno));
  g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
  return (directory && !g_dir_read_name(directory)) ||
         complain("%s is not empty; remove it or choose another with -o", path);
}

int trace_command(int argc, char **argv) {
  static const struct argp argp = {
      options, parse, "[-o DIR] -- COMMAND [ARGUMENT...]\n[-o DIR] --usdt --pid PID",
      "Records Brigade's events, for `brigade timeline`.\v"
      "COMMAND and its descendants are recorded with LTTng. Signals are passed on to it. The exit "
      "status is its own, or 125 if recording failed, 126 if it cannot be run, and 127 if it was "
      "not found."};
  struct request request = {.buffer_bytes = DEFAULT_BUFFER_BYTES};
  argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &request);

  g_autofree char *directory = choose_directory(request.output);
  bool existed = access(directory, F_OK) == 0;
  if (!prepare_directory(directory)) return EXIT_CANNOT_RECORD;
  struct recording recording = {.directory = directory, .buffer_bytes = MIB};
  while (recording.buffer_bytes < request.buffer_bytes) recording.buffer_bytes *= 2;
  int status = request.usdt ? record_process(&recording, request.pid)
                            : record_command(&recording, request.command);
  if (!existed) rmdir(directory); /* fails if anything was recorded */
  return status;
}
