#include "plans/profile/report.h"

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "plans/profile/native.h"

/* Rises only for a change that an old reader would misread; tools/profile reads every version. */
enum { FORMAT_VERSION = 1 };

/* ---- Text ---- */

/* The length of the UTF-8 sequence at `text`, or 0 if it is not a valid one. */
static size_t letter_bytes(const unsigned char *text) {
  static const uint32_t least[] = {[2] = 0x80, 0x800, 0x10000};
  if (*text < 0x80) return 1;
  size_t length = *text >= 0xf8 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : *text >= 0xc0 ? 2 : 0;
  uint32_t letter = *text & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    letter = letter << 6 | (text[i] & 0x3f);
  }
  bool surrogate = letter >= 0xd800 && letter <= 0xdfff;
  return letter < least[length] || letter > 0x10ffff || surrogate ? 0 : length;
}

static void print_field(FILE *out, const char *name, const char *text) {
  fprintf(out, "\"%s\":\"", name);
  for (const unsigned char *at = (const unsigned char *)text; *at;) {
    size_t length = letter_bytes(at);
    if (length == 0 || *at < ' ' || *at == '"' || *at == '\\')
      fprintf(out, "\\u%04x", length ? *at : 0xfffd);
    else
      fwrite_unlocked(at, 1, length, out);
    at += length ? length : 1;
  }
  fputs("\",", out);
}

/* ---- Frames, each of which is written once ---- */

struct frame {
  const char *bytes;
  size_t length;
  bool native;
  char number[24]; /* as text after a comma, since it is printed many times over */
  struct frame *next;
};

struct frame_list {
  void *tree;
  struct frame *first, **end;
  size_t count;
};

static int compare_frames(const void *one, const void *other) {
  const struct frame *a = one, *b = other;
  if (a->native != b->native) return a->native - b->native;
  return a->length != b->length ? (int)a->length - (int)b->length
                                : memcmp(a->bytes, b->bytes, a->length);
}

static const struct frame *list_frame(struct frame_list *list, const char *bytes, bool native) {
  struct frame wanted = {bytes, brg_frame_bytes(bytes, native), native};
  struct frame **found = (struct frame **)tfind(&wanted, &list->tree, compare_frames);
  if (found) return *found;
  struct frame *frame = malloc(sizeof *frame);
  if (frame) *frame = wanted;
  if (!frame || !tsearch(frame, &list->tree, compare_frames)) {
    free(frame);
    return NULL;
  }
  *list->end = frame;
  list->end = &frame->next;
  (void)snprintf(frame->number, sizeof frame->number, ",%zu", list->count++);
  return frame;
}

static void print_native_frame(FILE *out, const char *bytes) {
  const char *address;
  memcpy((void *)&address, bytes, sizeof address);
  struct brg_native_place place;
  brg_native_locate(address - 1, &place); /* within the call, which may end its function */
  print_field(out, "function", place.function);
  print_field(out, "module", place.module);
  print_field(out, "build_id", place.build_id);
  fprintf(out, "\"address\":%" PRIuPTR, place.address & INTPTR_MAX);
}

static void print_source_frame(FILE *out, const char *bytes) {
  uint32_t line;
  memcpy(&line, bytes, sizeof line);
  const char *function = bytes + sizeof line;
  print_field(out, "function", function);
  print_field(out, "file", function + strlen(function) + 1);
  fprintf(out, "\"line\":%" PRIu32, line);
}

/* ---- Sites ---- */

static bool print_site(FILE *out, const struct brg_site *site, struct frame_list *frames) {
  const struct brg_site_totals *totals = &site->reported;
  fprintf(out,
          "{\"peak\":%" PRIu64 ",\"high_water\":%" PRIu64 ",\"now\":%" PRIu64
          ",\"allocated\":%" PRIu64 ",\"objects\":%" PRIu64 ",%s%s\"stack\":[",
          totals->peak, totals->high_water, totals->now, totals->allocated, totals->objects,
          site->key.off_heap ? "\"off_heap\":true," : "", site->key.cut ? "\"cut\":true," : "");
  for (size_t at = 0; at < site->key.length;) {
    const struct frame *frame = list_frame(frames, site->frames + at, site->key.native);
    if (!frame) return false;
    for (const char *digit = frame->number + (at == 0); *digit; digit++) putc_unlocked(*digit, out);
    at += frame->length;
  }
  fputs("]}", out);
  return true;
}

struct snapshot {
  const struct brg_site *sites;
  uint64_t collections, full_collections;
};

/* The only time that recording threads wait for a report: they do not wait for its text. A pause
 * needs these locks, so no signal may stop the thread that has them. */
static struct snapshot take_snapshot(struct brg_profile *profile) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  brg_lock(&profile->settling);
  for (size_t i = 0; i < BRG_LANES; i++) brg_lock(&profile->lanes[i].lock);
  for (size_t i = 0; i < BRG_LANES; i++) brg_lane_flush(&profile->lanes[i], profile->gauges);
  struct brg_peak_ticket latest[BRG_MEASURES];
  for (size_t i = 0; i < BRG_MEASURES; i++) latest[i] = brg_gauge_add(&profile->gauges[i], 0);
  struct brg_site *sites = brg_load_relaxed(&profile->sites.newest); /* the locks order it */
  for (struct brg_site *site = sites; site; site = site->next) brg_site_total(site, latest);
  struct snapshot snapshot = {sites, profile->collections, profile->full_collections};
  for (size_t i = 0; i < BRG_LANES; i++) brg_unlock(&profile->lanes[i].lock);
  brg_unlock(&profile->settling);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return snapshot;
}

bool brg_profile_print(struct brg_profile *profile, const char *occasion, FILE *out) {
  struct snapshot snapshot = take_snapshot(profile);
  fprintf(out, "{\"format\":\"brigade-profile\",\"version\":%d,", FORMAT_VERSION);
  print_field(out, "program", program_invocation_short_name);
  print_field(out, "plan", profile->plan);
  print_field(out, "occasion", occasion);
  fprintf(out,
          "\"interval\":%" PRIu64 ",\"collections\":%" PRIu64 ",\"full_collections\":%" PRIu64
          ",\"lost\":%" PRIu64 ",\n\"sites\":[",
          profile->interval, snapshot.collections, snapshot.full_collections,
          brg_load_relaxed(&profile->lost));
  struct frame_list frames = {.end = &frames.first};
  bool whole = true;
  for (const struct brg_site *site = snapshot.sites; site && whole; site = site->next) {
    fputs(site == snapshot.sites ? "\n" : ",\n", out);
    whole = print_site(out, site, &frames);
  }
  fputs("],\n\"frames\":[", out);
  for (const struct frame *frame = frames.first; frame && whole; frame = frame->next) {
    fputs(frame == frames.first ? "\n{" : ",\n{", out);
    (frame->native ? print_native_frame : print_source_frame)(out, frame->bytes);
    fputc('}', out);
  }
  fputs("]}\n", out);
  tdestroy(frames.tree, free);
  return whole;
}
