/* Errors, invariants and arithmetic that the whole library uses. */
#pragma once

#include <brigade/base.h>

/* Fills in `error`, if there is one, and returns `status`. */
__attribute__((format(printf, 3, 4))) enum brg_status brg_fail(struct brg_error *error,
                                                               enum brg_status status,
                                                               const char *format, ...);

/* Writes a line to standard error without taking stdio's lock, so it is safe in a pause. */
__attribute__((format(printf, 1, 2))) void brg_report(const char *format, ...);

_Noreturn void brg_broken(const char *invariant);

#define BRG_CHECK(invariant, condition) (BRG_LIKELY(condition) ? (void)0 : brg_broken(invariant))

/* Visits the index of each bit that is set in a 64-bit mask, lowest first. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is being declared */
#define BRG_FOR_EACH_BIT(index, mask)                                             \
  for (uint64_t index##_rest = (mask), index = 0;                                 \
       index##_rest && ((index) = (uint64_t)__builtin_ctzll(index##_rest), true); \
       index##_rest &= index##_rest - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

#define BRG_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t brg_bit(uint64_t index) { return UINT64_C(1) << (index % 64); }
static inline uint64_t brg_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t brg_max(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t brg_saturating_add(uint64_t a, uint64_t b) { return a + brg_min(b, ~a); }
static inline uint64_t brg_saturating_sub(uint64_t a, uint64_t b) { return a - brg_min(a, b); }
static inline uint64_t brg_divide_up(uint64_t value, uint64_t unit) {
  return (value + unit - 1) / unit;
}
static inline uint64_t brg_round_up(uint64_t value, uint64_t unit) {
  return brg_divide_up(value, unit) * unit;
}
static inline uint64_t brg_round_down(uint64_t value, uint64_t unit) { return value / unit * unit; }

/* Scrambles the bits. One to one, and 0 only for 0. */
static inline uint64_t brg_mix(uint64_t value) {
  value *= UINT64_C(0x9e3779b97f4a7c15);
  value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
  return value ^ value >> 32;
}

/* As calloc, but in whole cache lines. Not for pauses. */
void *brg_allocate_lines(size_t count, size_t bytes, struct brg_error *error);
