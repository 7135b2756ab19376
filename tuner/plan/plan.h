/* A recipe made runnable on a device. The tuner times the very code that applications run.
 * The caller has entered the context, and uses a plan from one thread at a time. */
#pragma once

#include "tuner/plan/recipe.h"
#include "tuner/space/fill.h"

/* A source of device memory for scratch buffers and bands. */
typedef struct allocator {
    void *owner;
    bool (*take)(void *owner, size_t bytes, void **memory, kerf_error *err);
    void (*give_back)(void *owner, void *memory);
    /* Optional: the same for tables, which otherwise come from the driver. */
    bool (*take_table)(void *owner, size_t bytes, void **memory, kerf_error *err);
} allocator;

/* Where to look for a program that is not in the cache, before compiling it. */
typedef struct binary_finder {
    void *owner;
    bool (*find)(void *owner, const program *source, binary *out);
} binary_finder;

/* In place of the back end's `load`. */
typedef struct module_loader {
    void *owner;
    bool (*load)(void *owner, gpu_context *ctx, const binary *code, void **module, kerf_error *err);
} module_loader;

typedef struct plan_params {
    const char *compiler;        /* cached code must be this compiler's; NULL: any */
    const allocator *allocator;  /* NULL: the driver */
    image_decoder *decode_image; /* for tables; NULL: none */
    /* MAX_STREAMS queues that plans share, each made when first needed; NULL: the plan's own. A
     * driver has few hardware queues, so the streams of many plans would wait for one another. */
    void **queues;
    const binary_finder *stored; /* NULL: none; used only by plan_create() */
    module_loader loader;        /* optional; likewise */
    int64_t
        *thread_limit; /* optional: set where a kernel allows fewer threads than its block has */
} plan_params;

/* The most that any of a plan's kernels uses; -1 if unknown. */
typedef struct plan_usage {
    int64_t registers, shared_bytes, spill_bytes;
} plan_usage;

typedef struct plan plan;

/* `ctx` and `r` must outlive the plan, which writes into the recipe's arguments as it runs. */
bool plan_create(gpu_context *ctx, recipe *r, const plan_params *params, plan **out,
                 kerf_error *err);
void plan_destroy(plan *p);
plan_usage plan_get_usage(const plan *p);
/* Of an external buffer. */
const buffer_layout *plan_layout(const plan *p, size_t index);

/* In both, `buffers` has an entry for each of the space's buffers; only external ones are read. */
/* Queues the whole problem, on device memory. */
bool plan_run(plan *p, void *const *buffers, void *queue, kerf_error *err);
/* From host memory to host memory, in bands. Returns when all is done. */
bool plan_run_host(plan *p, void *const *buffers, kerf_error *err);
/* Uploads a table's bytes, and waits. */
bool plan_set_table(plan *p, size_t index, const void *data, kerf_error *err);

/* Gives scalar `index` a value for the runs from now on. Where only kernels' arguments depend on
 * it, they are rewritten in place. Otherwise the recipe is made again from `config`, and so is the
 * plan if its memory or programs differ. */
bool plan_set_scalar(plan **p, const value_index *config, size_t index, value number,
                     kerf_error *err);

/* Loads a program from the cache, or else compiles it. The caller frees `code`, after failure too.
 */
bool program_load(gpu_context *ctx, const program *source, const char *compiler, binary *code,
                  void **module, kerf_error *err);
