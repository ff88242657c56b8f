/* The faults of a trial's settings. The linker routes the scheduler's waits, wake-ups and thread
 * starts through faults.c, on either machine. */
#pragma once

#include "tools/trial/settings.h"

/* Call before the trial starts any thread. */
void faults_begin(const struct settings *settings);

/* Lets the frozen helpers go, so that the pool can be destroyed. */
void faults_thaw(void);

void faults_maybe_preempt(void);

/* Calls of brg_futex_wake so far, for whatever reason. */
uint64_t faults_wakeups(void);
