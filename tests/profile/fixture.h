/* The test VM with a profile, whose stacks are one frame that the thread names. */
#pragma once

#include <jansson.h>

#include "tests/plans/vm.h"

/* Where the calling thread's allocations come from. */
extern _Thread_local const char *site;

/* A folder of the test program's own, which is its working directory. */
void enter_scratch_folder(void);

/* As vm_start, with the profile in the file "profile". */
void start_profiled(struct vm *vm, struct plan plan, const char *options);

/* NULL unless the file is whole. */
json_t *read_report(const char *path);
json_t *request_report(struct vm *vm);

/* The sum of one measure over the sites with this name, or with NULL over all. */
int64_t amount(const json_t *report, const char *name, const char *measure);

/* The same, from a fresh report. */
int64_t amount_now(struct vm *vm, const char *name, const char *measure);

static const struct plan default_plan = {"auto"};
