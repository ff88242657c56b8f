#include "bindings/libgc/stack.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bindings/libgc/scan.h"
#include "bindings/libgc/threads.h"

extern char *__libc_stack_end;

/* Half of the least that the kernel leaves for the main stack to grow into. */
enum { MAIN_STACK_GAP = 64 << 20 };

__attribute__((noinline)) char *stack_pointer(void) {
  __asm__ volatile("" ::: "memory"); /* or the call could be moved */
  return __builtin_frame_address(0);
}

__attribute__((noinline)) void stack_wipe(void) {
  char used[4096];
  explicit_bzero(used, sizeof used);
}

static bool find_bounds(struct stack *stack) {
  /* For the main thread, pthread_getattr_np would read all of /proc/self/maps. */
  stack->grows = (uintptr_t)__libc_stack_end - (uintptr_t)stack_pointer() < MAIN_STACK_GAP;
  if (stack->grows) {
    stack->high = __libc_stack_end;
    stack->low = stack->high - MAIN_STACK_GAP;
    return true;
  }
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
  void *low = NULL;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &low, &bytes);
  pthread_attr_destroy(&attributes);
  stack->low = low;
  stack->high = stack->low + bytes;
  return true;
}

bool stack_find(struct stack *stack, bool is_first) {
  *stack = (struct stack){.bottom = is_first ? &GC_stackbottom : &stack->own_bottom};
  if (!find_bounds(stack)) return false;
  if (!*stack->bottom) *stack->bottom = stack->high;
  return true;
}

void stack_extend(struct stack *stack, char *frame) {
  if (*stack->bottom < frame && stack_holds(stack, *stack->bottom) && stack_holds(stack, frame))
    *stack->bottom = frame;
}

static char *lowest_mapped(const struct stack *stack) {
  if (!stack->grows) return stack->low;
  uintptr_t page_bytes = (uintptr_t)getpagesize(), low = (uintptr_t)stack->high & -page_bytes;
  for (unsigned char resident;;) {
    if (mincore((void *)(low - page_bytes), 1, &resident) == 0)
      low -= page_bytes;
    else if (errno != EAGAIN)
      break;
  }
  return (char *)low;
}

void stack_visit(void *thread, struct brg_visitor *visitor) {
  const struct stack *stack = &((struct thread *)thread)->stack;
  char *top = stack->top, *bottom = *stack->bottom;
  /* A coroutine that the thread has not announced: its stack is the client's to make a root, and
   * there is no telling how much of the thread's own is in use. */
  if (!stack_holds(stack, top) && stack_holds(stack, bottom)) top = lowest_mapped(stack);
  if (stack_holds(stack, top) && !stack_holds(stack, bottom)) bottom = stack->high;
  visit_range(visitor, top, bottom, BRG_ANY_BYTE);
  visit_range(visitor, stack->signal_stack, stack->signal_stack + stack->signal_stack_bytes,
              BRG_ANY_BYTE);
}

EXPORT int GC_get_stack_base(struct gc_stack_base *base) {
  struct stack stack;
  if (!find_bounds(&stack)) return GC_UNIMPLEMENTED;
  base->address = stack.high;
  return GC_DONE;
}

EXPORT void *GC_call_with_stack_base(void *(*body)(struct gc_stack_base *base, void *data),
                                     void *data) {
  struct gc_stack_base base = {(char *)&base};
  return body(&base, data);
}

EXPORT struct thread *GC_get_my_stackbottom(struct gc_stack_base *base) {
  GC_init();
  base->address = *self.stack.bottom;
  return &self;
}

/* The caller keeps collections out, or there is no heap yet. */
EXPORT void GC_set_stackbottom(struct thread *thread, const struct gc_stack_base *base) {
  if (!thread) thread = &self;
  *(thread->mutator ? thread->stack.bottom : &GC_stackbottom) = base->address;
}

EXPORT void GC_register_altstack(void *stack, size_t bytes, void *signal_stack,
                                 size_t signal_stack_bytes) {
  (void)stack, (void)bytes;
  enter();
  self.stack.signal_stack = signal_stack;
  self.stack.signal_stack_bytes = signal_stack_bytes;
  leave();
}
