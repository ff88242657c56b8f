#include "tools/profile/model.h"

const struct measure_info measures[MEASURES] = {
    [PEAK] = {"peak", "peak", "Held at the peak"},
    [HIGH_WATER] = {"high_water", "high-water", "In use at the high-water mark, garbage included"},
    [NOW] = {"now", "now", "In use at the report, garbage included"},
    [ALLOCATED] = {"allocated", "allocated", "Allocated"},
    [OBJECTS] = {"objects", "objects", "Objects allocated"},
};

static void free_site(void *site) {
  g_bytes_unref(((struct site *)site)->stack);
  g_free(site);
}

struct sites sites_create(void) {
  return (struct sites){g_ptr_array_new_with_free_func(free_site),
                        g_hash_table_new(g_bytes_hash, g_bytes_equal)};
}

void sites_destroy(struct sites *sites) {
  g_hash_table_unref(sites->by_stack);
  g_ptr_array_unref(sites->all);
}

static void add_amount(uint64_t *sum, uint64_t amount) { *sum = MIN(*sum + amount, INT64_MAX); }

void sites_add(struct sites *sites, const struct frame *const *stack, size_t depth,
               const uint64_t amounts[MEASURES]) {
  g_autoptr(GBytes) key = g_bytes_new((const void *)stack, depth * sizeof(struct frame *));
  struct site *site = g_hash_table_lookup(sites->by_stack, key);
  if (!site) {
    site = g_new0(struct site, 1);
    site->stack = g_bytes_ref(key);
    g_ptr_array_add(sites->all, site);
    g_hash_table_insert(sites->by_stack, key, site);
  }
  for (size_t i = 0; i < MEASURES; i++) {
    add_amount(&site->amounts[i], amounts[i]);
    add_amount(&sites->totals[i], amounts[i]);
  }
}

static int larger_first(const void *one, const void *other, void *by) {
  enum measure measure = *(const enum measure *)by;
  uint64_t a = (*(struct site *const *)one)->amounts[measure];
  uint64_t b = (*(struct site *const *)other)->amounts[measure];
  return (a < b) - (a > b);
}

void sites_sort(struct sites *sites, enum measure measure) {
  g_ptr_array_sort_with_data(sites->all, larger_first, &measure);
}

static void free_frame(void *data) {
  struct frame *frame = data;
  g_free(frame->function);
  g_free(frame->file);
  g_free(frame->label);
  g_free(frame);
}

struct profile *profile_create(void) {
  struct profile *profile = g_new(struct profile, 1);
  *profile = (struct profile){
      .frames = g_ptr_array_new_with_free_func(free_frame),
      .frames_by_label = g_hash_table_new(g_str_hash, g_str_equal),
      .sites = sites_create(),
      .notes = g_ptr_array_new_with_free_func(g_free),
  };
  return profile;
}

void profile_destroy(struct profile *profile) {
  json_decref(profile->about);
  sites_destroy(&profile->sites);
  g_hash_table_unref(profile->frames_by_label);
  g_ptr_array_unref(profile->frames);
  g_ptr_array_unref(profile->notes);
  g_free(profile);
}

const struct frame *profile_frame(struct profile *profile, const char *function, const char *file,
                                  uint32_t line) {
  struct frame *frame = g_new(struct frame, 1);
  *frame = (struct frame){g_utf8_make_valid(*function ? function : "?", -1),
                          g_utf8_make_valid(file, -1), line, .number = profile->frames->len};
  if (line)
    frame->label = g_strdup_printf("%s (%s:%u)", frame->function, frame->file, line);
  else if (*file)
    frame->label = g_strdup_printf("%s (%s)", frame->function, frame->file);
  else
    frame->label = g_strdup(frame->function);
  const struct frame *known = g_hash_table_lookup(profile->frames_by_label, frame->label);
  if (known) {
    free_frame(frame);
    return known;
  }
  g_ptr_array_add(profile->frames, frame);
  g_hash_table_insert(profile->frames_by_label, frame->label, frame);
  return frame;
}

uint64_t profile_number(const struct profile *profile, const char *key) {
  return (uint64_t)MAX(json_integer_value(json_object_get(profile->about, key)), 0);
}

const char *profile_text(const struct profile *profile, const char *key) {
  const char *text = json_string_value(json_object_get(profile->about, key));
  return text ? text : "";
}

enum measure profile_main_measure(const struct profile *profile) {
  return profile_number(profile, "full_collections") ? PEAK : HIGH_WATER;
}

static json_t *site_as_json(const struct site *site) {
  json_t *json = json_object(), *numbers = json_array();
  for (size_t i = 0; i < MEASURES; i++)
    json_object_set_new(json, measures[i].key, json_integer((json_int_t)site->amounts[i]));
  size_t depth;
  const struct frame *const *stack = site_stack(site, &depth);
  for (size_t i = 0; i < depth; i++) json_array_append_new(numbers, json_integer(stack[i]->number));
  json_object_set_new(json, "stack", numbers);
  return json;
}

json_t *profile_as_json(const struct profile *profile) {
  json_t *json = json_copy(profile->about), *sites = json_array(), *frames = json_array();
  for (size_t i = 0; i < profile->sites.all->len; i++)
    json_array_append_new(sites, site_as_json(profile->sites.all->pdata[i]));
  for (size_t i = 0; i < profile->frames->len; i++) {
    const struct frame *frame = profile->frames->pdata[i];
    json_array_append_new(frames, json_pack("{ss ss sI}", "function", frame->function, "file",
                                            frame->file, "line", (json_int_t)frame->line));
  }
  json_object_set_new(json, "version", json_integer(PROFILE_VERSION));
  json_object_set_new(json, "sites", sites);
  json_object_set_new(json, "frames", frames);
  return json;
}
