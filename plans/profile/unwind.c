#include "plans/profile/unwind.h"

#include <dlfcn.h>
#include <string.h>

#include "scheduler/support.h"

#if defined(__x86_64__) && defined(DLFO_EH_SEGMENT_TYPE)

/* `module` is the last one found, which is most often the next one too. */
static const struct brg_unwind_rule *rule_for(struct brg_unwinder *unwinder, char *address,
                                              struct dl_find_object *module) {
  char *call = address - 1;
  uintptr_t start = (uintptr_t)module->dlfo_map_start;
  if ((uintptr_t)call - start >= (uintptr_t)module->dlfo_map_end - start &&
      _dl_find_object(call, module) != 0)
    return NULL;
  uint64_t stamp;
  memcpy(&stamp, call - (uintptr_t)call % sizeof stamp, sizeof stamp);
  stamp ^= (uintptr_t)module->dlfo_eh_frame ^ (uintptr_t)module->dlfo_map_end << 16;
  struct brg_known_rule *known =
      &unwinder->known[((uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 32) %
                       BRG_COUNT_OF(unwinder->known)];
  if (known->address == address && known->stamp == stamp) return &known->rule;
  struct brg_unwind_rule rule;
  if (!brg_unwind_rule_at(module->dlfo_eh_frame, call, &rule)) return NULL;
  *known = (struct brg_known_rule){address, stamp, rule};
  return &known->rule;
}

static char *pointer_at(const char *slot) { return *(char *const *)(const void *)slot; }

__attribute__((noinline)) size_t brg_unwind(struct brg_unwinder *unwinder, void **addresses,
                                            size_t capacity) {
  const char *own = __builtin_frame_address(0), *fp = pointer_at(own), *sp = own + 2 * sizeof own;
  struct dl_find_object module = {0};
  for (size_t count = 0; count < capacity;) {
    char *address = pointer_at(sp - sizeof address);
    if (!address) return count;
    addresses[count++] = address;
    const struct brg_unwind_rule *rule = rule_for(unwinder, address, &module);
    if (!rule) return 0;
    if (rule->outermost) return count;
    sp = (rule->from_fp ? fp : sp) + rule->offset;
    if (rule->saved_fp) fp = pointer_at(sp + rule->saved_fp);
  }
  return capacity;
}

#else

size_t brg_unwind(struct brg_unwinder *unwinder, void **addresses, size_t capacity) {
  (void)unwinder, (void)addresses, (void)capacity;
  return 0;
}

#endif
