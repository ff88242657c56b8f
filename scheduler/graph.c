/* Declaring buckets, and the order among them. */
#include "scheduler/bucket.h"
#include "scheduler/schedule.h"
#include "scheduler/support.h"

/* Stages alternate: even ones run inside brg_schedule_run, odd ones between calls. A bucket takes
 * the first stage of its sort that is no earlier than any bucket it waits for. */
static void assign_stages(struct brg_schedule *schedule) {
  uint64_t placed = 0;
  unsigned stage = 0;
  for (; (unsigned)__builtin_popcountll(placed) < schedule->bucket_count; stage++) {
    for (bool progress = true; progress;) {
      progress = false;
      for (unsigned i = 0; i < schedule->bucket_count; i++) {
        struct brg_bucket *bucket = schedule->buckets[i];
        if ((placed & bucket->bit) || (bucket->earlier & ~placed) ||
            bucket->concurrent != stage % 2)
          continue;
        bucket->stage = stage;
        placed |= bucket->bit;
        progress = true;
      }
    }
  }
  schedule->last_stage = (unsigned)brg_round_down(stage, 2);
}

static bool may_overlap(const struct brg_bucket *a, const struct brg_bucket *b) {
  return a != b && a->stage == b->stage && !(a->earlier & b->bit) && !(b->earlier & a->bit);
}

static void arrange(struct brg_schedule *schedule) {
  assign_stages(schedule);
  for (unsigned i = 0; i < schedule->bucket_count; i++) {
    struct brg_bucket *bucket = schedule->buckets[i];
    bucket->solitary = true;
    for (unsigned j = 0; j < schedule->bucket_count; j++)
      if (may_overlap(bucket, schedule->buckets[j])) bucket->solitary = false;
  }
}

enum brg_status brg_schedule_may_declare(const struct brg_schedule *schedule, const char *name,
                                         const struct brg_bucket *related,
                                         struct brg_error *error) {
  if (!name) return brg_fail(error, BRG_INVALID, "a bucket or context set needs a name");
  if (schedule->stage != 0 || !brg_schedule_stage_ended(schedule))
    return brg_fail(error, BRG_INVALID, "%s: cannot be declared in the middle of a round", name);
  if (related && related->schedule != schedule)
    return brg_fail(error, BRG_INVALID, "%s: bucket %s is of another schedule", name,
                    related->name);
  return BRG_OK;
}

struct brg_bucket *brg_bucket_create(struct brg_schedule *schedule,
                                     const struct brg_bucket_spec *spec, struct brg_error *error) {
  if (brg_schedule_may_declare(schedule, spec->name, spec->after, error) != BRG_OK) return NULL;
  if (schedule->bucket_count == BRG_MAX_BUCKETS) {
    brg_fail(error, BRG_INVALID, "%s: a schedule holds at most %d buckets", spec->name,
             BRG_MAX_BUCKETS);
    return NULL;
  }
  struct brg_bucket *bucket = brg_allocate_lines(1, sizeof *bucket, error);
  if (!bucket) return NULL;
  bucket->schedule = schedule;
  bucket->name = spec->name;
  bucket->start = spec->start;
  bucket->sentinel = spec->sentinel;
  bucket->concurrent = spec->concurrent;
  bucket->bit = brg_bit(schedule->bucket_count);
  bucket->earlier = spec->after ? spec->after->bit | spec->after->earlier : 0;
  brg_inbox_init(&bucket->inbox);
  brg_bucket_shut(bucket);
  schedule->buckets[schedule->bucket_count++] = bucket;
  arrange(schedule);
  return bucket;
}

enum brg_status brg_bucket_wait_for(struct brg_bucket *bucket, struct brg_bucket *earlier,
                                    struct brg_error *error) {
  struct brg_schedule *schedule = bucket->schedule;
  enum brg_status status = brg_schedule_may_declare(schedule, bucket->name, earlier, error);
  if (status != BRG_OK) return status;
  uint64_t added = earlier->bit | earlier->earlier;
  if (added & bucket->bit)
    return brg_fail(error, BRG_INVALID, "%s: waiting for %s would make a cycle", bucket->name,
                    earlier->name);
  for (unsigned i = 0; i < schedule->bucket_count; i++) {
    struct brg_bucket *other = schedule->buckets[i];
    if ((other->bit | other->earlier) & bucket->bit) other->earlier |= added;
  }
  arrange(schedule);
  return BRG_OK;
}
