/* Fork-join tasks. A task's record, its call stack and its links in any queue are all heap objects
 * or their fields. The scheduler has no list of tasks, so one that has finished is garbage as soon
 * as the script lets go of it. */
#pragma once

#include "vm.h"

/* Pops a closure without parameters, and returns a task that will call it. Safepoint. */
value fork_task(struct thread *t);

value task_result(value task); /* ABSENT until it has finished */

/* Both give up the running task. The first makes it go on from t->frame once `awaited` is done. */
void suspend_task(struct thread *t, value awaited);
void finish_task(struct thread *t, value result);

/* Once no task can run: fails, at its join, if this one is still suspended. */
void check_for_deadlock(struct thread *t, value task);

/* Runs tasks, its own newest or another thread's oldest, until none is left or the run stops. */
void run_tasks(struct thread *t);
