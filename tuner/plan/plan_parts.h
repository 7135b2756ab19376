/* The inside of a plan, shared by plan.c and pipeline.c. */
#pragma once

#include "tuner/plan/plan.h"

typedef struct loaded_program {
    void *module;
    kernel *kernels;
    size_t kernel_count;
    void *symbols[MAX_BUFFERS]; /* the __constant__ array of each table, or NULL */
} loaded_program;

/* A queue with its own memory. */
typedef struct stream {
    void *queue;
    void *stores[MAX_STORES];
} stream;

struct plan {
    arena memory;
    gpu_context *ctx;
    recipe *recipe;
    plan_params params;
    loaded_program *programs;
    void **taken; /* from the allocator */
    size_t taken_count;
    stream whole; /* tables, and the scratch of the whole problem; its queue uploads tables */
    bool whole_is_ready;
    stream *streams; /* made by the first plan_run_host() */
    bool streams_are_ready;
    host_memory staging[MAX_BUFFERS];
};

/* Memory that lasts until the plan is destroyed. Does nothing if *memory is already set. */
bool plan_take(plan *p, size_t bytes, void **memory, kerf_error *err);
bool plan_enqueue(plan *p, const schedule *steps, void *const *stores, void *queue,
                  kerf_error *err);
