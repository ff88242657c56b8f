#include "plans/options/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plans/options/values.h"
#include "scheduler/names.h"
#include "scheduler/support.h"

#define FIELD(name) offsetof(struct brg_options, name)
#define SECOND_NS UINT64_C(1000000000)
#define MOST_BYTES (UINT64_C(4) << 40)

static const struct brg_option table[] = {
    {{"plan",
      "auto, sticky-mark-sweep, mark-sweep, concurrent-mark-sweep, gen-immix, immix, gen-copy, "
      "semispace or nogc",
      "auto", "The collector; auto takes the best that the binding allows"},
     &brg_plan_option,
     FIELD(plan)},
    {{"heap-max", "auto, or a size from 1M to 4T", "auto",
      "The bound on objects and side tables together; auto is three quarters of the memory that "
      "the process may use"},
     &brg_size_option,
     FIELD(heap_max),
     1 << 20,
     MOST_BYTES},
    {{"heap-min", "a size up to 4T", "0",
      "The heap may fill this much before it collects; equal to heap-max, it fixes the size"},
     &brg_size_option,
     FIELD(heap_min),
     0,
     MOST_BYTES},
    {{"heap-soft-max", "off, or a size from 1M to 4T", "off",
      "Collections come sooner, in a ramp-up too, to keep the heap below this while the live data "
      "fits"},
     &brg_size_option,
     FIELD(heap_soft_max),
     1 << 20,
     MOST_BYTES},
    {{"space-overhead", "a percentage from 1 to 10000", "80",
      "The room for garbage, in percent of live data; more room means fewer collections"},
     &brg_percent_option,
     FIELD(space_overhead),
     1,
     10000},
    {{"leaf-weight", "a percentage from 0 to 100", "30",
      "How much objects without references, which are cheap to trace, count towards that live "
      "data"},
     &brg_percent_option,
     FIELD(leaf_weight),
     0,
     100},
    {{"shrink-step", "a percentage from 0 to 100", "100",
      "How far the heap's size may fall at a full collection; a small step turns the memory of an "
      "earlier peak into fewer collections"},
     &brg_percent_option,
     FIELD(shrink_step),
     0,
     100},
    {{"min-free", "a percentage from 0 to 50", "2",
      "An allocation fails once three collections in a row have left less of heap-max free"},
     &brg_percent_option,
     FIELD(min_free),
     0,
     50},
    {{"pause-goal", "off, or a time from 100us to 10s", "off",
      "Makes plan=auto mark concurrently; a mutator's slices last an eighth of it"},
     &brg_time_option,
     FIELD(pause_goal_ns),
     100000,
     10 * SECOND_NS},
    {{"workers", "auto, or a number from 1 to 256", "auto",
      "Threads that may collect at once; auto is the CPUs that the process may use"},
     &brg_count_option,
     FIELD(workers),
     1,
     BRG_MAX_WORKERS},
    {{"policy", "a name or a path such as ./mine.so, then any :parameter=value", "adaptive",
      "How workers are woken and share work; `brigade stress --list` shows the policies"},
     &brg_policy_option,
     FIELD(policy)},
    {{"verify", "on or off", "off",
      "Check every reference before and after each collection, and abort at a bad one"},
     &brg_switch_option,
     FIELD(verify)},
    {{"collect-every", "off, or a number from 1", "off",
      "For porting: collect after this many allocations of a mutator"},
     &brg_count_option,
     FIELD(collect_every),
     1,
     UINT64_MAX},
    {{"move-everything", "on or off", "off",
      "For porting: every collection moves all that it can, and overwrites the old copies"},
     &brg_switch_option,
     FIELD(move_everything)},
    {{"stall-warning", "a time from 1ms to 24h", "10s",
      "Name the mutators that a pause has awaited for this long"},
     &brg_time_option,
     FIELD(stall_warning_ns),
     1000000,
     86400 * SECOND_NS},
    {{"log", "on or off", "off", "Write a line to standard error for each collection"},
     &brg_switch_option,
     FIELD(log)},
    {{"trace", "on or off", "off", "Let LTTng sessions record this process"},
     &brg_switch_option,
     FIELD(trace)},
    {{"profile", "off, or a file, in whose name %p is the process id", "off",
      "Report which call stacks hold the memory: at exit, on request and on out-of-memory"},
     &brg_profile_option,
     FIELD(profile)},
    {{"profile-interval", "a size from 1K to 1G", "1M",
      "The profiler takes one sample for about this many bytes allocated"},
     &brg_size_option,
     FIELD(profile_interval),
     1 << 10,
     1 << 30},
    {{"profile-exact", "on or off", "off", "The profiler records every allocation, slowly"},
     &brg_switch_option,
     FIELD(profile_exact)},
};

const struct brg_option_info *brg_option_at(size_t index) {
  return index < BRG_COUNT_OF(table) ? &table[index].info : NULL;
}

static const struct brg_option *find(const char *name, struct brg_error *error) {
  for (size_t i = 0; i < BRG_COUNT_OF(table); i++)
    if (brg_same_name(name, table[i].info.name)) return &table[i];
  brg_fail(error, BRG_INVALID, "unknown option '%.64s'; `brigade options` lists them", name);
  return NULL;
}

static enum brg_status set(struct brg_options *options, const struct brg_option *option,
                           const char *text, struct brg_error *error) {
  struct brg_error why = {0};
  if (*text && option->type->parse(option, text, (char *)options + option->offset, &why))
    return BRG_OK;
  if (why.status != BRG_OK)
    return brg_fail(error, why.status, "option %s: %s", option->info.name, why.message);
  return brg_fail(error, BRG_INVALID, "option %s: '%.64s' is not %s", option->info.name, text,
                  option->info.values);
}

static enum brg_status set_each(struct brg_options *options, char *list, struct brg_error *error) {
  for (char *value; (value = strsep(&list, ",\r\n"));) {
    const char *name = brg_trim(strsep(&value, "="));
    if (!*name && !value) continue;
    const struct brg_option *option = find(name, error);
    if (!option) return BRG_INVALID;
    enum brg_status status = set(options, option, value ? brg_trim(value) : "", error);
    if (status != BRG_OK) return status;
  }
  return BRG_OK;
}

/* Where the bounds cross, one from an earlier source gives way. */
static enum brg_status settle_bounds(struct brg_options *options, const struct brg_options *before,
                                     struct brg_error *error) {
  if (!options->heap_max || options->heap_min <= options->heap_max) return BRG_OK;
  if (options->heap_min == before->heap_min)
    options->heap_min = options->heap_max;
  else if (options->heap_max == before->heap_max)
    options->heap_max = options->heap_min;
  else
    return brg_fail(error, BRG_INVALID, "option heap-min: it is larger than heap-max");
  return BRG_OK;
}

static enum brg_status apply(struct brg_options *options, const char *list,
                             struct brg_error *error) {
  if (!list) return BRG_OK;
  static const char byte_order_mark[] = "\xef\xbb\xbf"; /* from a list kept in a file */
  if (strncmp(list, byte_order_mark, strlen(byte_order_mark)) == 0) list += strlen(byte_order_mark);
  char *copy = strdup(list);
  if (!copy) return brg_fail(error, BRG_NO_MEMORY, "no memory to read the options");
  struct brg_options before = *options;
  enum brg_status status = set_each(options, copy, error);
  free(copy);
  return status == BRG_OK ? settle_bounds(options, &before, error) : status;
}

enum brg_status brg_options_read(struct brg_options *options, const struct brg_heap_spec *spec,
                                 struct brg_error *error) {
  for (size_t i = 0; i < BRG_COUNT_OF(table); i++)
    BRG_CHECK("option.initial", set(options, &table[i], table[i].info.initial, NULL) == BRG_OK);
  enum brg_status status = apply(options, spec->defaults, error);
  if (status != BRG_OK) return status;
  struct brg_error why;
  /* A set-uid program does not take options from whoever runs it. */
  status = apply(options, secure_getenv("BRIGADE_OPTIONS"), &why);
  if (status != BRG_OK) return brg_fail(error, status, "BRIGADE_OPTIONS: %s", why.message);
  return apply(options, spec->options, error);
}

enum brg_status brg_options_print(const struct brg_options *options, const char *name,
                                  struct brg_option_value *value, struct brg_error *error) {
  const struct brg_option *option = find(name, error);
  if (!option) return BRG_INVALID;
  const char *field = (const char *)options + option->offset;
  bool is_off = option->least > 0 && *(const uint64_t *)(const void *)field == 0;
  if (is_off)
    (void)snprintf(value->text, sizeof value->text, "%s", option->info.initial);
  else
    option->type->print(field, value);
  return BRG_OK;
}
