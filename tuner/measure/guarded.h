/* Device memory with poisoned guards on both sides, so that stray reads and writes show. Blocks are
 * kept for reuse, since allocating costs more than most trials. */
#pragma once

#include "tuner/plan/plan.h"

enum { GUARD_BYTES = 16384 };

/* A NaN in each float of two bytes or more, and in each of one. */
#define POISON_FLOAT 0xFFF5FFF5u
#define POISON_BYTE_FLOAT 0xFFFFFFFFu
#define POISON_INTEGER 0xA5A5A5A5u
/* Large and positive in every type. A maximum or a comparison swallows the others. */
#define POISON_LARGE 0x7B7B7B7Bu

typedef struct guarded {
    void *block, *data; /* the allocation, and the part between the guards */
    size_t bytes, capacity;
    const struct guarded_loans *borrower; /* of a pool's block, or NULL */
    uint32_t poison;
    bool is_table; /* a pool's block whose contents last from run to run */
} guarded;

typedef struct guarded_pool {
    gpu_context *ctx;
    void *queue;
    guarded *blocks;
    size_t count;
} guarded_pool;

/* What one plan has borrowed from a pool. */
typedef struct guarded_loans {
    guarded_pool *pool;
    allocator allocator; /* for the plan */
} guarded_loans;

/* What is allocated for that much data. */
static inline size_t guarded_bytes(size_t bytes) {
    return (bytes + 15) / 16 * 16 + 2 * (size_t)GUARD_BYTES;
}

/* Allocates and poisons it, and waits. */
bool guarded_create(gpu_context *ctx, void *queue, size_t bytes, uint32_t poison, guarded *out,
                    kerf_error *err);
/* Does nothing to a zeroed one. */
void guarded_destroy(gpu_context *ctx, guarded *memory);
/* Queues poison for the data and both guards. */
bool guarded_poison(gpu_context *ctx, void *queue, const guarded *memory, kerf_error *err);

/* Makes loans->allocator lend the pool's blocks, freshly poisoned. `loans` must not move. */
void guarded_loans_init(guarded_loans *loans, guarded_pool *pool);
void guarded_pool_free(guarded_pool *pool);
