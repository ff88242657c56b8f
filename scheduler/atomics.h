/* Atomic operations, named for their memory order. Marks, cards and slots are plain memory that the
 * public headers share, so those use the compiler's own builtins instead. */
#pragma once

#include <stdatomic.h>

/* A build that explores interleavings defines this to take control before each operation. It yields
 * the address that it is given. */
#ifndef BRG_ATOMIC_ACCESS
#define BRG_ATOMIC_ACCESS(address, writes) (address)
#endif

#define BRG_CACHE_LINE 64

#define BRG_LOAD(address, order) atomic_load_explicit(BRG_ATOMIC_ACCESS(address, 0), order)
#define BRG_WRITE(operation, address, ...) \
  atomic_##operation##_explicit(BRG_ATOMIC_ACCESS(address, 1), __VA_ARGS__)

#define brg_load_relaxed(address) BRG_LOAD(address, memory_order_relaxed)
#define brg_load_acquire(address) BRG_LOAD(address, memory_order_acquire)
#define brg_load_seq_cst(address) BRG_LOAD(address, memory_order_seq_cst)

#define brg_store_relaxed(address, value) BRG_WRITE(store, address, value, memory_order_relaxed)
#define brg_store_release(address, value) BRG_WRITE(store, address, value, memory_order_release)
/* A swap, as compilers make it on x86-64 anyway. When qemu 7 emulates arm64 there, it lets a later
 * load overtake a mere store. */
#define brg_store_seq_cst(address, value) \
  (void)BRG_WRITE(exchange, address, value, memory_order_seq_cst)

/* These return the old value. */
#define brg_add_relaxed(address, value) BRG_WRITE(fetch_add, address, value, memory_order_relaxed)
#define brg_sub_relaxed(address, value) BRG_WRITE(fetch_sub, address, value, memory_order_relaxed)
#define brg_add_acq_rel(address, value) BRG_WRITE(fetch_add, address, value, memory_order_acq_rel)
#define brg_sub_acq_rel(address, value) BRG_WRITE(fetch_sub, address, value, memory_order_acq_rel)
#define brg_or_acq_rel(address, value) BRG_WRITE(fetch_or, address, value, memory_order_acq_rel)
#define brg_and_acq_rel(address, value) BRG_WRITE(fetch_and, address, value, memory_order_acq_rel)
#define brg_swap_acq_rel(address, value) BRG_WRITE(exchange, address, value, memory_order_acq_rel)

/* On failure these store what they found in `*expected`. */
#define brg_cas_acq_rel(address, expected, value)                                    \
  BRG_WRITE(compare_exchange_strong, address, expected, value, memory_order_acq_rel, \
            memory_order_acquire)
#define brg_cas_seq_cst(address, expected, value)                                    \
  BRG_WRITE(compare_exchange_strong, address, expected, value, memory_order_seq_cst, \
            memory_order_seq_cst)

/* Adds to a counter that one thread writes and any may read. It orders nothing. */
#define brg_count(address, amount) brg_store_relaxed(address, brg_load_relaxed(address) + (amount))
