/* A profile's life, and the occasions for a report. */
#include "plans/profile/profile.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plans/heap/mutator.h"
#include "plans/profile/file.h"

static struct brg_profile *profiles; /* those that have started, oldest first */
static struct brg_lock profiles_lock;

static void report_or_complain(struct brg_profile *profile, const char *occasion) {
  struct brg_error error;
  if (brg_profile_save(profile, NULL, occasion, &error)) brg_report("%s", error.message);
}

static void report_at_exit(void) {
  brg_lock(&profiles_lock);
  for (struct brg_profile *profile = profiles; profile; profile = profile->next)
    report_or_complain(profile, "exit");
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

enum brg_status brg_profile_start(struct brg_heap *heap, struct brg_error *error) {
  const struct brg_options *options = &heap->options;
  if (!options->profile.text[0]) return BRG_OK;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare_process);
  struct brg_profile *profile = heap->profile = brg_allocate_lines(1, sizeof *profile, error);
  if (!profile) return error->status;
  profile->plan = options->plan->name;
  profile->interval = options->profile_exact ? 1 : options->profile_interval;
  profile->creator = getpid();
  brg_store_relaxed(&profile->lanes_used, 1);
  if (!brg_table_init(&profile->sites.table) || !brg_table_init(&profile->blocks) ||
      (heap->space.lists_new && !brg_places_map(&profile->places, &heap->space.arena)))
    return brg_fail(error, BRG_NO_MEMORY, "option profile: no memory for its tables");
  if (brg_profile_choose_file(profile, options->profile.text, error) ||
      brg_profile_declare_sweep(heap, error))
    return error->status;
  enlist(profile);
  return BRG_OK;
}

void brg_profile_finish(struct brg_profile *profile) {
  if (!profile) return;
  if (profile->ordinal) {
    report_or_complain(profile, "heap destroyed");
    brg_lock(&profiles_lock);
    struct brg_profile **link = &profiles;
    while (*link != profile) link = &(*link)->next;
    *link = profile->next;
    brg_unlock(&profiles_lock);
  }
  brg_table_destroy(&profile->sites.table, NULL);
  brg_table_destroy(&profile->blocks, free);
  for (size_t i = 0; i < BRG_LANES; i++) brg_lane_destroy(&profile->lanes[i]);
  brg_places_unmap(&profile->places);
  free(profile->path);
  free(profile);
}

enum brg_status brg_profile_write(struct brg_heap *heap, const char *path,
                                  struct brg_error *error) {
  if (!heap->profile)
    return brg_fail(error, BRG_INVALID, "the profiler is off: set the option profile=FILE");
  struct brg_member *own = brg_own_member(heap);
  if (own) brg_blocking_begin(&own->mutator);
  enum brg_status status = brg_profile_save(heap->profile, path, "request", error);
  if (own) brg_blocking_end(&own->mutator);
  return status;
}

void brg_profile_exhausted(struct brg_heap *heap) {
  /* Failures with no collection between them have nothing new to tell. The swap orders nothing. */
  uint64_t now = brg_heap_stats(heap).collections + 1;
  if (brg_swap_acq_rel(&heap->profile->exhausted_at, now) == now) return;
  struct brg_mutator *own = &brg_own_member(heap)->mutator;
  brg_blocking_begin(own);
  report_or_complain(heap->profile, "out of memory");
  brg_blocking_end(own);
}

/* A site's lock is held only under one of these. */
static void for_each_lock(void (*action)(struct brg_lock *lock)) {
  for (struct brg_profile *profile = profiles; profile; profile = profile->next) {
    action(&profile->writing);
    action(&profile->sites.table.upkeep);
    action(&profile->blocks.upkeep);
    for (size_t i = 0; i < BRG_LANES; i++) action(&profile->lanes[i].lock);
  }
}

void brg_profiles_before_fork(void) {
  brg_lock(&profiles_lock);
  for_each_lock(brg_lock);
  if (profiles) urcu_bp_before_fork();
}

void brg_profiles_after_fork(bool in_child) {
  if (profiles) (in_child ? urcu_bp_after_fork_child : urcu_bp_after_fork_parent)();
  for_each_lock(brg_unlock);
  brg_unlock(&profiles_lock);
}
