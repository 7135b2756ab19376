#include "tuner/measure/guarded.h"

#include "base/must.h"

#include <stdlib.h>

bool guarded_poison(gpu_context *ctx, void *queue, const guarded *memory, kerf_error *err) {
    return ctx->backend->fill(ctx, queue, memory->block, memory->poison, 4,
                              guarded_bytes(memory->bytes), err);
}

bool guarded_create(gpu_context *ctx, void *queue, size_t bytes, uint32_t poison, guarded *out,
                    kerf_error *err) {
    const backend *gpu = ctx->backend;
    *out = (guarded){.bytes = bytes, .capacity = bytes, .poison = poison};
    bool ok = gpu->allocate(ctx, guarded_bytes(bytes), &out->block, err) &&
              gpu->view(out->block, GUARD_BYTES, bytes, &out->data, err) &&
              guarded_poison(ctx, queue, out, err) && gpu->finish(queue, err);
    if (!ok)
        guarded_destroy(ctx, out);
    return ok;
}

void guarded_destroy(gpu_context *ctx, guarded *memory) {
    if (memory->data && ctx->backend->release_view)
        ctx->backend->release_view(memory->data);
    if (memory->block)
        ctx->backend->release(memory->block);
    *memory = (guarded){0};
}

/* The smallest free block that will do, or NULL. A table gets no larger one, since OpenCL limits
 * the size of a buffer that is passed as __constant. */
static guarded *best_fit(const guarded_pool *pool, size_t bytes, bool is_table) {
    guarded *best = NULL;
    for (guarded *block = pool->blocks; block < pool->blocks + pool->count; block++) {
        bool fits = is_table ? block->capacity == bytes : block->capacity >= bytes;
        if (fits && !block->borrower && block->is_table == is_table &&
            (!best || block->capacity < best->capacity))
            best = block;
    }
    return best;
}

/* In place of the free blocks of its kind, so that the pool does not grow without end. */
static guarded *add_block(guarded_pool *pool, size_t bytes, bool is_table, kerf_error *err) {
    size_t kept = 0;
    for (size_t i = 0; i < pool->count; i++)
        if (pool->blocks[i].borrower || pool->blocks[i].is_table != is_table)
            pool->blocks[kept++] = pool->blocks[i];
        else
            guarded_destroy(pool->ctx, &pool->blocks[i]);
    pool->count = kept;
    pool->blocks = must(realloc(pool->blocks, (kept + 1) * sizeof *pool->blocks));
    guarded *block = &pool->blocks[kept];
    if (!guarded_create(pool->ctx, pool->queue, bytes, POISON_FLOAT, block, err))
        return NULL;
    block->is_table = is_table;
    pool->count++;
    return block;
}

static bool lend(const guarded_loans *loans, size_t bytes, bool is_table, void **memory,
                 kerf_error *err) {
    guarded_pool *pool = loans->pool;
    guarded *block = best_fit(pool, bytes, is_table);
    if (block) {
        block->bytes = bytes;
        block->poison = POISON_FLOAT;
        if (!guarded_poison(pool->ctx, pool->queue, block, err) ||
            !pool->ctx->backend->finish(pool->queue, err))
            return false;
    } else if (!(block = add_block(pool, bytes, is_table, err))) {
        return false;
    }
    block->borrower = loans;
    *memory = block->data;
    return true;
}

static bool take(void *owner, size_t bytes, void **memory, kerf_error *err) {
    return lend(owner, bytes, false, memory, err);
}

static bool take_table(void *owner, size_t bytes, void **memory, kerf_error *err) {
    return lend(owner, bytes, true, memory, err);
}

static void give_back(void *owner, void *memory) {
    const guarded_pool *pool = ((guarded_loans *)owner)->pool;
    for (size_t i = 0; i < pool->count; i++)
        if (pool->blocks[i].data == memory)
            pool->blocks[i].borrower = NULL;
}

void guarded_loans_init(guarded_loans *loans, guarded_pool *pool) {
    *loans = (guarded_loans){
        pool, {.owner = loans, .take = take, .take_table = take_table, .give_back = give_back}};
}

void guarded_pool_free(guarded_pool *pool) {
    for (size_t i = 0; i < pool->count; i++)
        guarded_destroy(pool->ctx, &pool->blocks[i]);
    free(pool->blocks);
    pool->blocks = NULL;
    pool->count = 0;
}
