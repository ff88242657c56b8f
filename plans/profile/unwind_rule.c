/* The formats are those of the Linux Standard Base, "Exception Frames", and of DWARF, "Call Frame
 * Information". */
#include "plans/profile/unwind_rule.h"

#include <string.h>

#include "scheduler/support.h"

enum { FP = 6, SP = 7, RETURN_ADDRESS = 16, SLOT_BYTES = 8 };
enum { ABSOLUTE_32 = 0x03, PC_RELATIVE_32 = 0x1b, INDEX_RELATIVE_32 = 0x3b }; /* encodings */

enum instruction {
  NOP = 0x00,
  ADVANCE_1 = 0x02,
  ADVANCE_2 = 0x03,
  ADVANCE_4 = 0x04,
  UNDEFINED = 0x07,
  REMEMBER = 0x0a,
  RECALL = 0x0b,
  DEFINE_BASE = 0x0c,
  DEFINE_BASE_REGISTER = 0x0d,
  DEFINE_BASE_OFFSET = 0x0e,
  ARGUMENT_BYTES = 0x2e,
  /* These have an operand in their low six bits. */
  ADVANCE = 0x40,
  SAVED_AT = 0x80,
  RESTORE = 0xc0,
};

static int32_t read_fixed(const uint8_t **at, size_t bytes) {
  int32_t value = 0;
  memcpy(&value, *at, bytes);
  *at += bytes;
  return value;
}

static uint64_t read_leb128(const uint8_t **at) {
  uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    value |= (uint64_t)(**at & 0x7f) << shift % 64;
    if (*(*at)++ < 0x80) return value;
  }
}

struct machine {
  const char *position, *wanted;
  struct brg_unwind_rule rule, remembered[4];
  size_t depth;
};

static bool set_base(struct brg_unwind_rule *rule, uint64_t base) {
  rule->from_fp = base == FP;
  return base == FP || base == SP;
}

static bool note_saved(struct brg_unwind_rule *rule, unsigned saved, uint64_t slots) {
  if (saved == FP) rule->saved_fp = (int16_t)(-SLOT_BYTES * slots);
  return saved == RETURN_ADDRESS ? slots == 1 : saved != SP && slots <= INT16_MAX / SLOT_BYTES;
}

static bool step(struct machine *machine, const uint8_t **at) {
  struct brg_unwind_rule *rule = &machine->rule;
  unsigned first = *(*at)++, operand = first & 0x3f;
  unsigned opcode = first < ADVANCE ? first : first - operand;
  switch (opcode) {
    case NOP: return true;
    case ADVANCE: machine->position += operand; return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4: machine->position += read_fixed(at, 1U << (opcode - ADVANCE_1)); return true;
    case ARGUMENT_BYTES: read_leb128(at); return true;
    case SAVED_AT: return note_saved(rule, operand, read_leb128(at));
    case RESTORE: return note_saved(rule, operand, 0);
    case UNDEFINED: return rule->outermost = read_leb128(at) == RETURN_ADDRESS;
    case DEFINE_BASE_REGISTER: return set_base(rule, read_leb128(at));
    case DEFINE_BASE:
      if (!set_base(rule, read_leb128(at))) return false;
      __attribute__((fallthrough));
    case DEFINE_BASE_OFFSET: rule->offset = (int32_t)read_leb128(at); return true;
    case REMEMBER:
      if (machine->depth == BRG_COUNT_OF(machine->remembered)) return false;
      machine->remembered[machine->depth++] = *rule;
      return true;
    case RECALL:
      if (machine->depth == 0) return false;
      *rule = machine->remembered[--machine->depth];
      return true;
    default: return false;
  }
}

/* Runs the instructions of a record, which follow the extra data at `at`. */
static bool run(struct machine *machine, const uint8_t *record, const uint8_t *at) {
  int32_t length = read_fixed(&record, 4);
  uint64_t extra_bytes = read_leb128(&at);
  for (at += extra_bytes; at < record + length && machine->position <= machine->wanted;)
    if (!step(machine, &at)) return false;
  return true;
}

/* What many functions' records share. A signal's frame has an S among its letters. */
static bool run_common_record(struct machine *machine, const uint8_t *record) {
  static const uint8_t usual[] = {1, 0x80 - SLOT_BYTES, RETURN_ADDRESS}; /* units, and column */
  const char *letters = (const char *)record + 9;
  if (record[8] != 1 || (strcmp(letters, "zR") != 0 && strcmp(letters, "zPLR") != 0)) return false;
  const uint8_t *units = (const uint8_t *)letters + strlen(letters) + 1,
                *extra = units + sizeof usual;
  return memcmp(units, usual, sizeof usual) == 0 && extra[*extra] == PC_RELATIVE_32 &&
         run(machine, record, extra);
}

/* The record of the last function that starts at or before `code`. */
static const uint8_t *find_record(const uint8_t *index, const char *code) {
  static const uint8_t usual[] = {1, PC_RELATIVE_32, ABSOLUTE_32, INDEX_RELATIVE_32};
  if (!index || memcmp(index, usual, sizeof usual) != 0) return NULL;
  const struct table {
    uint32_t count;
    struct {
      int32_t code, record;
    } rows[];
  } *table = (const void *)(index + 8);
  size_t before = 0;
  for (size_t end = table->count; before < end;) {
    size_t middle = (before + end) / 2;
    if ((uintptr_t)index + (uintptr_t)table->rows[middle].code <= (uintptr_t)code)
      before = middle + 1;
    else
      end = middle;
  }
  return before ? index + table->rows[before - 1].record : NULL;
}

bool brg_unwind_rule_at(const uint8_t *index, const char *code, struct brg_unwind_rule *rule) {
  const uint8_t *record = find_record(index, code), *at = record;
  if (!record || read_fixed(&at, 4) <= 0) return false;
  const uint8_t *common = record + 4 - read_fixed(&at, 4);
  struct machine machine = {(const char *)record + 8 + read_fixed(&at, 4), code};
  if ((uintptr_t)code - (uintptr_t)machine.position >= (uint32_t)read_fixed(&at, 4) ||
      !run_common_record(&machine, common) || !run(&machine, record, at))
    return false;
  *rule = machine.rule;
  return true;
}
