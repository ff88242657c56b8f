/* brigade profile: says who held the memory. */
#include "tools/command.h"

#include "scheduler/names.h"
#include "tools/common/arguments.h"
#include "tools/common/files.h"
#include "tools/common/messages.h"
#include "tools/page/page.h"
#include "tools/profile/reader.h"
#include "tools/profile/text.h"

extern const struct page_file profile_scripts[];

struct request {
  const char *path, *html;
  bool folded, json;
  enum measure by; /* MEASURES if none is named */
  unsigned top, depth;
};

#define MEASURE_NAMES "peak, high-water, now, allocated or objects"

enum { BY = 256, TOP, DEPTH, FOLDED, JSON, HTML };

static const struct argp_option options[] = {
    {"by", BY, "MEASURE", 0, "Rank by " MEASURE_NAMES},
    {"top", TOP, "COUNT", 0, "List this many sites (5)"},
    {"depth", DEPTH, "COUNT", 0, "Tell sites apart by this many of their innermost frames (3)"},
    {"folded", FOLDED, NULL, 0, "Print folded stacks, for other flame-graph tools"},
    {"json", JSON, NULL, 0, "Print the profile with its frames named, so that it needs no program"},
    {"html", HTML, "FILE", 0, "Also write a page with a flame graph"},
    {0}};

static enum measure parse_measure(struct argp_state *state, char *text) {
  enum measure measure = PEAK;
  while (measure < MEASURES && !brg_same_name(g_strstrip(text), measures[measure].option))
    measure++;
  if (measure == MEASURES) argp_error(state, "--by: '%s' is not " MEASURE_NAMES, text);
  return measure;
}

static error_t parse(int key, char *argument, struct argp_state *state) {
  struct request *request = state->input;
  switch (key) {
    case BY: request->by = parse_measure(state, argument); break;
    case TOP: request->top = count_argument(state, "--top", argument, 1, G_MAXINT); break;
    case DEPTH: request->depth = count_argument(state, "--depth", argument, 1, G_MAXINT); break;
    case FOLDED: request->folded = true; break;
    case JSON: request->json = true; break;
    case HTML: request->html = argument; break;
    case ARGP_KEY_ARG:
      if (request->path) argp_error(state, "give one profile");
      request->path = argument;
      break;
    case ARGP_KEY_END:
      if (!request->path) argp_error(state, "name a profile; the option profile=FILE makes one");
      if (request->folded && request->json) argp_error(state, "choose --folded or --json");
      break;
    default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static bool write_page(const struct profile *profile, enum measure first, const char *path,
                       GError **error) {
  json_t *notes = json_array(), *titles = json_object();
  for (size_t i = 0; i < profile->notes->len; i++)
    json_array_append_new(notes, json_string(profile->notes->pdata[i]));
  for (size_t i = profile_main_measure(profile); i < MEASURES; i++)
    json_object_set_new(titles, measures[i].key, json_string(measures[i].title));
  json_object_set_new(titles, measures[first].key, json_string(measures[first].title));
  json_auto_t *data = json_pack("{so so so ss}", "profile", profile_as_json(profile), "notes",
                                notes, "titles", titles, "first", measures[first].key);
  return page_write(path, profile_text(profile, "program"), profile_scripts, data, error);
}

static bool report(const struct request *request, struct profile *profile, GError **error) {
  if (!profile_read(profile, request->path, error)) return false;
  enum measure by = request->by < MEASURES ? request->by : profile_main_measure(profile);
  if (request->html && !write_page(profile, by, request->html, error)) return false;
  for (size_t i = 0; i < profile->notes->len; i++) complain("%s", (char *)profile->notes->pdata[i]);
  if (request->folded) {
    profile_print_folded(profile, by, stdout);
  } else if (request->json) {
    json_auto_t *json = profile_as_json(profile);
    print_json(json, JSON_COMPACT);
  } else {
    profile_print_totals(profile, stdout);
    profile_print_top(profile, by, request->top, request->depth, stdout);
    if (request->by == MEASURES)
      profile_print_top(profile, ALLOCATED, request->top, request->depth, stdout);
  }
  return true;
}

int profile_command(int argc, char **argv) {
  static const struct argp parser = {
      options, parse, "FILE",
      "Says which call stacks held the memory at the peak, and which allocated most. A program "
      "writes FILE when it is run with BRIGADE_OPTIONS=profile=FILE."};
  struct request request = {.by = MEASURES, .top = 5, .depth = 3};
  argp_parse(&parser, argc, argv, 0, NULL, &request);
  g_autoptr(GError) error = NULL;
  struct profile *profile = profile_create();
  bool reported = report(&request, profile, &error);
  profile_destroy(profile);
  if (!reported) complain("%s", error->message);
  return !reported;
}
