/* How these programs end when the input is bad, or the scheduler is. */
#pragma once

#include <brigade/scheduler.h>

#include "tools/trial/trial.h"

/* Bad input: says why, and exits with 2. */
_Noreturn __attribute__((format(printf, 1, 2))) void refuse(const char *format, ...);

/* A broken guarantee: says which, shows the scheduler's state and the command that repeats the run,
 * and exits with 1. Any thread may call it. */
_Noreturn __attribute__((format(printf, 1, 2))) void fail(const char *format, ...);

/* Call first. Remembers the command, and makes a crash, an abort or a hang a failure. */
void failure_prepare(char **argv);

/* What a failure should say: where the run has got to; the flags to add to the command. */
__attribute__((format(printf, 1, 2))) void failure_set_progress(const char *format, ...);
__attribute__((format(printf, 1, 2))) void failure_set_replay(const char *format, ...);

/* What a failure should show. Either may be NULL. */
void failure_watch_trial(const struct trial *trial);
void failure_watch_schedule(struct brg_schedule *schedule);

/* It is a hang unless this is called again within the patience and `work_ns`, in real time. */
void failure_expect_progress(uint64_t work_ns);
void failure_set_patience(unsigned seconds);
