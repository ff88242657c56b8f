/* `brigade trace`: its arguments, and the directory that it records into. */
#include "tools/command.h"

#include <argp.h>
#include <errno.h>
#include <unistd.h>

#include "tools/trace/recording.h"

enum { KEY_USDT = 256, KEY_BUFFER };
enum { DEFAULT_BUFFER_MIB = 8, MAX_BUFFER_MIB = 1024 };

struct request {
  const char *output;
  char **command;
  bool usdt;
  pid_t pid;
  uint64_t buffer_mib;
};

static const struct argp_option options[] = {
    {"output", 'o', "DIR", 0, "Record into DIR, new or empty (default: brigade-trace-DATE-TIME)"},
    {"usdt", KEY_USDT, NULL, 0, "Attach through bpftrace, as root, until Ctrl-C or PID's end"},
    {"pid", 'p', "PID", 0, "The running process for --usdt"},
    {"buffer", KEY_BUFFER, "SIZE", 0, "The ring buffer of each CPU, from 1M to 1G (default: 8M)"},
    {0}};

/* 0 unless `text` is a whole number of MiB or GiB within the limit. */
static uint64_t parse_mib(const char *text) {
  g_autoptr(GRegex) size = g_regex_new("^ *(\\d{1,9}) *([mg])(i?b)? *$", G_REGEX_CASELESS, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(size, text, 0, &match)) return 0;
  g_autofree char *unit = g_match_info_fetch(match, 2);
  uint64_t mib = g_ascii_strtoull(text, NULL, 10) * (g_ascii_tolower(*unit) == 'g' ? 1024 : 1);
  return mib <= MAX_BUFFER_MIB ? mib : 0;
}

/* 0 unless `text` is a process id. */
static pid_t parse_pid(char *text) {
  gint64 pid = 0;
  g_ascii_string_to_signed(g_strstrip(text), 10, 1, G_MAXINT, &pid, NULL);
  return (pid_t)pid;
}

static error_t parse(int key, char *text, struct argp_state *state) {
  struct request *request = state->input;
  switch (key) {
    case 'o':
      if (!*text) argp_error(state, "--output needs a directory");
      request->output = text;
      return 0;
    case KEY_USDT: request->usdt = true; return 0;
    case 'p':
      if (!(request->pid = parse_pid(text)))
        argp_error(state, "--pid: '%s' is no process id", text);
      return 0;
    case KEY_BUFFER:
      if (!(request->buffer_mib = parse_mib(text)))
        argp_error(state, "--buffer: '%s' is not a size from 1M to 1G", text);
      return 0;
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
    return trace_say("cannot record into %s: %s", path, g_strerror(errno));
  g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
  return (directory && !g_dir_read_name(directory)) ||
         trace_say("%s is not empty; remove it or choose another with -o", path);
}

int trace_command(int argc, char **argv) {
  static const struct argp argp = {
      options, parse, "[-o DIR] -- COMMAND [ARGUMENT...]\n[-o DIR] --usdt --pid PID",
      "Records Brigade's events, for `brigade timeline`.\v"
      "COMMAND and its descendants are recorded with LTTng. Signals are passed on to it. The exit "
      "status is its own, or 125 if recording failed, 126 if it cannot be run, and 127 if it was "
      "not found."};
  struct request request = {.buffer_mib = DEFAULT_BUFFER_MIB};
  argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &request);

  g_autofree char *directory = choose_directory(request.output);
  bool existed = access(directory, F_OK) == 0;
  if (!prepare_directory(directory)) return EXIT_CANNOT_RECORD;
  struct recording recording = {.directory = directory, .buffer_bytes = 1 << 20};
  while (recording.buffer_bytes < request.buffer_mib << 20) recording.buffer_bytes *= 2;
  int status = request.usdt ? record_process(&recording, request.pid)
                            : record_command(&recording, request.command);
  if (!existed) rmdir(directory); /* fails if anything was recorded */
  return status;
}
