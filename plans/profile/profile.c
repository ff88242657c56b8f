/* A profile's life, and the occasions for a report. */
#include "plans/profile/profile.h"
#include "plans/profile/upkeep.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plans/profile/file.h"

static struct brg_profile *profiles; /* those that have started, oldest first */
static struct brg_lock profiles_lock;

void brg_profile_report(struct brg_profile *profile, const char *occasion) {
  struct brg_error error;
  if (brg_profile_save(profile, NULL, occasion, &error)) brg_report("%s", error.message);
}

static void report_at_exit(void) {
  brg_lock(&profiles_lock);
  for (struct brg_profile *profile = profiles; profile; profile = profile->next)
    brg_profile_report(profile, "exit");
  brg_unlock(&profiles_lock);
}

static void prepare_process(void) {
  brg_frames_prepare();
  if (atexit(report_at_exit)) brg_report("no memory to arrange for a profile at exit");
}

static void enlist(struct brg_profile *profile) {
  brg_lock(&profiles_lock);
  struct brg_profile **link = &profiles;
  for (profile->ordinal = 1; *link; link = &(*link)->next)
    if (strcmp((*link)->path, profile->path) == 0) profile->ordinal = (*link)->ordinal + 1;
  *link = profile;
  brg_unlock(&profiles_lock);
}

static enum brg_status build(struct brg_profile *profile, const struct brg_profile_spec *spec,
                             struct brg_error *error) {
  profile->plan = spec->plan;
  profile->interval = spec->interval;
  profile->creator = getpid();
  brg_store_relaxed(&profile->lanes_used, 1);
  if (!brg_table_init(&profile->sites.table) || !brg_table_init(&profile->blocks) ||
      (spec->freeable && !brg_places_map(&profile->places, spec->freeable)))
    return brg_fail(error, BRG_NO_MEMORY, "option profile: no memory for its tables");
  return brg_profile_choose_file(profile, spec->path, error);
}

static void destroy(struct brg_profile *profile) {
  brg_upkeep_free_ended(profile);
  brg_table_destroy(&profile->sites.table, NULL);
  brg_table_destroy(&profile->blocks, free);
  for (size_t i = 0; i < BRG_LANES; i++) brg_lane_destroy(&profile->lanes[i]);
  brg_places_unmap(&profile->places);
  free(profile->path);
  free(profile);
}

struct brg_profile *brg_profile_start(const struct brg_profile_spec *spec,
                                      struct brg_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare_process);
  struct brg_profile *profile = brg_allocate_lines(1, sizeof *profile, error);
  if (!profile) return NULL;
  if (build(profile, spec, error)) {
    destroy(profile);
    return NULL;
  }
  enlist(profile);
  return profile;
}

void brg_profile_finish(struct brg_profile *profile) {
  if (!profile) return;
  brg_profile_report(profile, "heap destroyed");
  brg_lock(&profiles_lock);
  struct brg_profile **link = &profiles;
  while (*link != profile) link = &(*link)->next;
  *link = profile->next;
  brg_unlock(&profiles_lock);
  destroy(profile);
}

/* A site's lock is held only under one of these. */
static void for_each_lock(void (*action)(struct brg_lock *lock)) {
  for (struct brg_profile *profile = profiles; profile; profile = profile->next) {
    action(&profile->writing);
    action(&profile->upkeep);
    for (size_t i = 0; i < BRG_LANES; i++) action(&profile->lanes[i].lock);
  }
}

void brg_profiles_before_fork(void) {
  brg_lock(&profiles_lock);
  for_each_lock(brg_lock);
}

void brg_profiles_after_fork(void) {
  for_each_lock(brg_unlock);
  brg_unlock(&profiles_lock);
}
