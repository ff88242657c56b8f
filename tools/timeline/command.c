/* brigade timeline: explains the pauses in a recording. */
#include "tools/command.h"

#include <argp.h>
#include <math.h>

#include "tools/timeline/failure.h"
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

static uint64_t parse_time(struct argp_state *state, const char *option, char *text) {
  static const struct {
    const char *name;
    double ns;
  } units[] = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"µs", 1e3}, {"ns", 1}};
  char *unit;
  double value = g_ascii_strtod(g_strstrip(text), &unit);
  const char *name = unit + strspn(unit, " ");
  for (size_t i = 0; unit != text && i < G_N_ELEMENTS(units); i++)
    if (g_ascii_strcasecmp(name, units[i].name) == 0 && value >= 0 && value * units[i].ns < 1e18)
      return (uint64_t)llround(value * units[i].ns);
  argp_error(state, "%s: '%s' is not a time such as 1.5s or 200ms", option, text);
  return 0;
}

static error_t parse(int key, char *argument, struct argp_state *state) {
  struct request *request = state->input;
  guint64 count = 0;
  switch (key) {
    case JSON: request->json = true; break;
    case HTML: request->html = argument; break;
    case PERFETTO: request->perfetto = argument; break;
    case FROM: request->from_ns = parse_time(state, "--from", argument); break;
    case TO: request->to_ns = parse_time(state, "--to", argument); break;
    case WORST:
      if (!g_ascii_string_to_unsigned(g_strstrip(argument), 10, 0, G_MAXUINT, &count, NULL))
        argp_error(state, "--worst: '%s' is not a count", argument);
      request->worst = count;
      break;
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
    return timeline_fail(error, "no event lies between --from and --to");

  /* Only the name: a page gets passed on, and the path may be private. */
  g_autofree char *path = g_canonicalize_filename(request->directory, NULL);
  g_autofree char *title = g_path_get_basename(path);
  if (request->html && !timeline_write_page(timeline, title, request->html, error)) return false;
  if (request->perfetto && !timeline_write_perfetto(timeline, request->perfetto, error))
    return false;
  if (request->json) {
    json_dumpf(summary, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
    putchar('\n');
  } else {
    timeline_print_summary(summary, stdout);
  }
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
  if (!reported) fprintf(stderr, "%s: %s\n", argv[0], error->message);
  return !reported;
}
