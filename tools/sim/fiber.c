/* A fiber starts through ucontext, and from then on switches with _setjmp, which unlike swapcontext
 * makes no system call. The fortified longjmp would refuse to change stacks. */
#undef _FORTIFY_SOURCE

#include "tools/sim/fiber.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "tools/trial/failure.h"

enum { STACK_BYTES = 256 * 1024, GUARD_BYTES = 64 * 1024 };

static struct fiber {
  jmp_buf registers;
  void (*body)(void);
  bool has_stack; /* kept from one trial to the next */
  jmp_buf entry;  /* the bottom of that stack */
} fibers[MAX_FIBERS];

unsigned current_fiber, fiber_count;
static jmp_buf creator;

static void stand_at_entry(int index) {
  if (!_setjmp(fibers[index].entry)) _longjmp(creator, 1);
  fibers[current_fiber].body();
  fail("a simulated thread returned");
}

static void make_stack(unsigned index) {
  char *memory = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  ucontext_t context;
  if (memory == MAP_FAILED || mprotect(memory, GUARD_BYTES, PROT_NONE) || getcontext(&context))
    refuse("no memory for the stack of a simulated thread");
  context.uc_stack = (stack_t){.ss_sp = memory + GUARD_BYTES, .ss_size = STACK_BYTES - GUARD_BYTES};
  makecontext(&context, (void (*)(void))stand_at_entry, 1, (int)index);
  if (!_setjmp(creator)) setcontext(&context);
}

unsigned fiber_create(void (*body)(void)) {
  struct fiber *fiber = &fibers[fiber_count];
  if (!fiber->has_stack) make_stack(fiber_count);
  fiber->has_stack = true;
  fiber->body = body;
  fiber->registers[0] = fiber->entry[0];
  return fiber_count++;
}

void fiber_switch(unsigned to) {
  if (to == current_fiber) return;
  if (_setjmp(fibers[current_fiber].registers)) return;
  current_fiber = to;
  _longjmp(fibers[current_fiber].registers, 1);
}

void fibers_reset(void) {
  current_fiber = 0;
  fiber_count = 1;
}
