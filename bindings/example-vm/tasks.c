#include "tasks.h"

#include "interpreter.h"

enum {
  TASK_RESUME, /* the closure to call or the frame to return to; nil while it runs */
  TASK_RESULT,
  TASK_WAITERS, /* a list of suspended tasks; the task itself once it has finished */
  TASK_OLDER,   /* the next in a ready queue, or among waiters */
  TASK_NEWER,
  TASK_FIELDS,
};

static void make_ready(struct thread *t, value task) {
  struct task_queue *queue = &t->ready;
  pthread_mutex_lock(&queue->lock);
  set(t, task, TASK_OLDER, queue->newest);
  if (is_nil(queue->newest)) {
    queue->oldest = task;
    queue->filled = true;
  } else {
    set(t, queue->newest, TASK_NEWER, task);
  }
  queue->newest = task;
  pthread_mutex_unlock(&queue->lock);

  /* Sequentially consistent with await_work: it sees `filled`, or this sees the sleeper. */
  if (t->vm->sleepers == 0) return;
  pthread_mutex_lock(&t->vm->lock);
  pthread_cond_signal(&t->vm->work);
  pthread_mutex_unlock(&t->vm->lock);
}

/* Clears the task's links, or it would keep its neighbours alive. Nil if the queue is empty. */
static value take(struct thread *t, struct task_queue *queue) {
  if (!queue->filled) return NIL;
  bool own = queue == &t->ready;
  value *end = own ? &queue->newest : &queue->oldest;
  size_t inward = own ? TASK_OLDER : TASK_NEWER, outward = own ? TASK_NEWER : TASK_OLDER;
  pthread_mutex_lock(&queue->lock);
  value task = *end;
  if (same(queue->newest, queue->oldest)) {
    queue->newest = queue->oldest = NIL;
    queue->filled = false;
  } else {
    *end = get(task, inward);
    set(t, *end, outward, NIL);
    set(t, task, inward, NIL);
  }
  pthread_mutex_unlock(&queue->lock);
  return task;
}

value fork_task(struct thread *t) {
  brg_ref task = new_object(t, TASK, TASK_FIELDS);
  task->fields[TASK_RESUME] = pop(t);
  task->fields[TASK_RESULT] = ABSENT;
  make_ready(t, from_object(task));
  return from_object(task);
}

value task_result(value task) { return get(task, TASK_RESULT); }

void suspend_task(struct thread *t, value awaited) {
  set(t, t->task, TASK_RESUME, t->frame);
  for (value first; !same(first = get(awaited, TASK_WAITERS), awaited);) {
    set(t, t->task, TASK_OLDER, first);
    if (!compare_and_set(t, awaited, TASK_WAITERS, first, t->task)) continue;
    t->suspended++;
    return;
  }
  make_ready(t, t->task);
}

void finish_task(struct thread *t, value result) {
  set(t, t->task, TASK_RESULT, result);
  value waiter;
  do waiter = get(t->task, TASK_WAITERS);
  while (!compare_and_set(t, t->task, TASK_WAITERS, waiter, t->task));
  while (!is_nil(waiter)) {
    value next = get(waiter, TASK_OLDER);
    make_ready(t, waiter);
    t->suspended--;
    waiter = next;
  }
}

void check_for_deadlock(struct thread *t, value task) {
  value frame = get(task, TASK_RESUME);
  if (!is_a(frame, FRAME)) return;
  fail_at(t, position_in(get(frame, FRAME_CODE), (size_t)to_integer(get(frame, FRAME_PC))),
          "deadlock: every task is waiting for another");
}

static bool any_ready(const struct vm *vm) {
  for (unsigned i = 0; i < vm->thread_count; i++)
    if (vm->threads[i].ready.filled) return true;
  return false;
}

/* Runs in a blocking region, so collections go ahead, and touches no object. */
static void await_work(void *data) {
  struct vm *vm = data;
  pthread_mutex_lock(&vm->lock);
  vm->sleepers++;
  bool all_done = false;
  while (!vm->stopping && !any_ready(vm)) {
    all_done = vm->sleepers == vm->thread_count; /* so no thread is awake to fork more */
    if (all_done) break;
    pthread_cond_wait(&vm->work, &vm->lock);
  }
  vm->sleepers--;
  pthread_mutex_unlock(&vm->lock);
  if (all_done) stop_run(vm, NULL);
}

void run_tasks(struct thread *t) {
  struct vm *vm = t->vm;
  while (!vm->stopping) {
    for (unsigned i = 0; is_nil(t->task) && i < vm->thread_count; i++)
      t->task = take(t, &vm->threads[(t - vm->threads + i) % vm->thread_count].ready);
    if (is_nil(t->task)) {
      brg_blocking_call(t->mutator, await_work, vm);
      continue;
    }
    value resume = get(t->task, TASK_RESUME);
    set(t, t->task, TASK_RESUME, NIL);
    interpret(t, resume);
    clear_registers(t);
  }
}
