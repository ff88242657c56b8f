/* brigade timeline: explains the pauses in a recording. */
#include "tools/command.h"

#include "tools/common/arguments.h"
#include "tools/common/files.h"
#include "tools/common/messages.h"
#include "tools/timeline/recording.h"
#include "tools/timeline/timeline.h"

struct request {
  const char *directory, *html, *perfetto;
  bool json;
  unsigned worst;
  uint64_t from_ns, to_ns;
};

enum { JSON = 256, HTML, PERFETTO, WORST, FROM, TO };

static const struct argp_option options[] = {
    {"json", JSON, NULL, 0, "Print the summary as JSON"},
    {"html", HTML, "FILE", 0, "Also write a page with a lane for each thread"},
    {"perfetto", PERFETTO, "FILE", 0, "Also write the lanes as JSON for Perfetto"},
    {"worst", WORST, "COUNT", 0, "Explain this many of the longest pauses (5)"},
    {"from", FROM, "TIME", 0, "Skip what is earlier, such as 1.5s or 200ms after the first event"},
    {"to", TO, "TIME", 0, "Skip what is later"},
    {0}};

static uint64_t time_argument(const struct argp_state *state, const char *name, const char *text) {
  struct quantity_flag flag = {name, "a time such as 1.5s or 200ms", &brg_time_option, 0,
                               INT64_MAX};
  bool is_seconds = g_regex_match_simple("^\\s*[0-9]*\\.?[0-9]+\\s*$", text, G_REGEX_RAW, 0);
  g_autofree char *with_unit = g_strconcat(text, is_seconds ? "s" : "", NULL);
  return quantity_argument(state, flag, with_unit);
}

static error_t parse(int key, char *argument, struct argp_state *state) {
  struct request *request = state->input;
  switch (key) {
    case JSON: request->json = true; break;
    case HTML: request->html = argument; break;
    case PERFETTO: request->perfetto = argument; break;
    case FROM: request->from_ns = time_argument(state, "--from", argument); break;
    case TO: request->to_ns = time_argument(state, "--to", argument); break;
    case WORST: request->worst = count_argument(state, "--worst", argument, 0, G_MAXINT); break;
    case ARGP_KEY_ARG:
      if (request->directory) argp_error(state, "give one directory; it may hold several traces");
      request->directory = argument;
      break;
    case ARGP_KEY_END:
      if (!request->directory) argp_error(state, "name the directory of a recording");
      if (request->from_ns >= request->to_ns) argp_error(state, "--from must come before --to");
      break;
    default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static bool report(const struct request *request, struct timeline *timeline, GError **error) {
  timeline_limit(timeline, request->from_ns, request->to_ns);
  if (!recording_read(request->directory, timeline_sink(timeline), error)) return false;
  timeline_finish(timeline);
  json_auto_t *summary = timeline_summary(timeline, request->worst);
  if (json_array_size(json_object_get(summary, "heaps")) == 0)
    return fail_with(error, "no event lies between --from and --to");

  /* Only the name: a page gets passed on, and the path may be private. */
  g_autofree char *path = g_canonicalize_filename(request->directory, NULL);
  g_autofree char *title = g_path_get_basename(path);
  if (request->html && !timeline_write_page(timeline, title, request->html, error)) return false;
  if (request->perfetto && !timeline_write_perfetto(timeline, request->perfetto, error))
    return false;
  if (request->json)
    print_json(summary, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
  else
    timeline_print_summary(summary, stdout);
  return true;
}

int timeline_command(int argc, char **argv) {
  static const struct argp parser = {options, parse, "DIR",
                                     "Says what each pause in the recording DIR waited for."};
  struct request request = {.worst = 5, .to_ns = UINT64_MAX};
  argp_parse(&parser, argc, argv, 0, NULL, &request);
  g_autoptr(GError) error = NULL;
  struct timeline *timeline = timeline_create();
  bool reported = report(&request, timeline, &error);
  timeline_destroy(timeline);
  if (!reported) complain("%s", error->message);
  return !reported;
}
