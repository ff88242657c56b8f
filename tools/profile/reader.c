#include "tools/profile/reader.h"

#include "tools/common/files.h"
#include "tools/common/messages.h"
#include "tools/profile/symbols.h"

/* What one of the file's frames stands for. */
struct named_frames {
  GPtrArray *frames;
  bool in_collector;
};

static void free_named(void *named) {
  g_ptr_array_unref(((struct named_frames *)named)->frames);
  g_free(named);
}

static GPtrArray *read_frames(struct profile *profile, json_t *frames) {
  g_autoptr(GHashTable) modules = symbols_create();
  g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_named);
  for (size_t i = 0; i < json_array_size(frames); i++) {
    struct native_frame native = {.build_id = "", .function = ""};
    const char *file = "";
    json_int_t line = 0, address = 0;
    if (json_unpack(json_array_get(frames, i), "{s?s s?s s?I s?s s?s s?I}", "function",
                    &native.function, "file", &file, "line", &line, "module", &native.module,
                    "build_id", &native.build_id, "address", &address))
      return NULL;
    native.address = (uint64_t)address;
    struct named_frames *named = g_new(struct named_frames, 1);
    named->frames = g_ptr_array_new();
    named->in_collector = native.module && (strstr(native.module, "/libbrigade.so") ||
                                            strstr(native.module, "/libgc.so"));
    g_ptr_array_add(all, named);
    if (native.module)
      symbols_resolve(modules, profile, &native, named->frames);
    else
      g_ptr_array_add(named->frames,
                      (void *)profile_frame(profile, native.function, file, (uint32_t)line));
  }
  return g_steal_pointer(&all);
}

static void add_marker(struct profile *profile, GPtrArray *stack, const char *name) {
  g_ptr_array_add(stack, (void *)profile_frame(profile, name, "", 0));
}

/* The way into the collector is in every native stack, and tells nothing. */
static bool is_the_collector(const struct named_frames *named, const struct frame *frame) {
  return named->in_collector || g_str_has_prefix(frame->function, "brg_");
}

/* `*begun` says whether the stack has a frame of the program's own yet. */
static void add_frames(GPtrArray *stack, const struct named_frames *named, bool *begun) {
  for (size_t i = 0; i < named->frames->len; i++) {
    *begun |= !is_the_collector(named, named->frames->pdata[i]);
    if (*begun) g_ptr_array_add(stack, named->frames->pdata[i]);
  }
}

static bool is_count(const json_t *json) {
  return json_is_integer(json) && json_integer_value(json) >= 0;
}

static bool read_site(struct profile *profile, const json_t *site, const GPtrArray *frames) {
  uint64_t amounts[MEASURES];
  for (size_t i = 0; i < MEASURES; i++) {
    const json_t *amount = json_object_get(site, measures[i].key);
    if (!is_count(amount)) return false;
    amounts[i] = (uint64_t)json_integer_value(amount);
  }
  const json_t *numbers = json_object_get(site, "stack");
  if (!json_is_array(numbers)) return false;
  g_autoptr(GPtrArray) stack = g_ptr_array_new();
  if (json_is_true(json_object_get(site, "off_heap"))) add_marker(profile, stack, "[off-heap]");
  bool begun = false;
  for (size_t i = 0; i < json_array_size(numbers); i++) {
    const json_t *number = json_array_get(numbers, i);
    if (!is_count(number) || json_integer_value(number) >= frames->len) return false;
    add_frames(stack, frames->pdata[json_integer_value(number)], &begun);
  }
  if (json_is_true(json_object_get(site, "cut"))) add_marker(profile, stack, "[more frames]");
  if (stack->len == 0) add_marker(profile, stack, "[collector]");
  sites_add(&profile->sites, (const struct frame *const *)stack->pdata, stack->len, amounts);
  return true;
}

static void add_notes(struct profile *profile) {
  if (profile_main_measure(profile) != PEAK)
    g_ptr_array_add(profile->notes,
                    g_strdup("No full collection had run, so garbage cannot be told from what was "
                             "held; the high-water mark stands in for the peak."));
  if (profile_number(profile, "lost"))
    g_ptr_array_add(profile->notes,
                    g_strdup_printf("The profiler had no memory for %" G_GUINT64_FORMAT
                                    " samples, so the figures are too low.",
                                    profile_number(profile, "lost")));
}

static bool read_document(struct profile *profile, const char *path, GError **error) {
  json_t *document = profile->about;
  uint64_t version = profile_number(profile, "version");
  if (!g_str_equal(profile_text(profile, "format"), "brigade-profile") || version == 0)
    return fail_with(error, "%s is not a Brigade profile", path);
  if (version > PROFILE_VERSION)
    return fail_with(error, "%s has version %" G_GUINT64_FORMAT ", and needs a later release", path,
                     version);
  const json_t *sites = json_object_get(document, "sites");
  g_autoptr(GPtrArray) frames = read_frames(profile, json_object_get(document, "frames"));
  if (!frames || !json_is_array(sites))
    return fail_with(error, "%s is damaged: its %s cannot be read", path,
                     frames ? "sites" : "frames");
  for (size_t i = 0; i < json_array_size(sites); i++)
    if (!read_site(profile, json_array_get(sites, i), frames))
      return fail_with(error, "%s is damaged: site %zu cannot be read", path, i + 1);
  json_object_del(document, "sites");
  json_object_del(document, "frames");
  add_notes(profile);
  return true;
}

bool profile_read(struct profile *profile, const char *path, GError **error) {
  profile->about = read_json(path, "a whole Brigade profile", 0, error);
  return profile->about && read_document(profile, path, error);
}
