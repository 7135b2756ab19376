/* The inside of a plan, shared by the files of this folder. */
#pragma once

#include "tuner/plan/plan.h"

typedef struct loaded_program {
    void *module;
    binary code; /* kept only if libkerf could not compile it again */
    kernel *kernels;
    size_t kernel_count;
    void *symbols[MAX_BUFFERS]; /* the __constant__ array of each table, or NULL */
} loaded_program;

/* A queue with its own memory. */
typedef struct stream {
    void *queue;
    void *stores[MAX_STORES];
    device_image **resources; /* for each schedule that it runs; a sampler has only an `argument` */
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
    buffer_layout layouts[MAX_BUFFERS]; /* of the external buffers */
    host_memory staging[MAX_BUFFERS];
    void *given_tables[MAX_BUFFERS]; /* copies of what plan_set_table() was given */
    void *pointed_at[MAX_BUFFERS];   /* the addresses that the tables' pointers hold now */
    uint64_t shaping_scalars;        /* bit i: more than a kernel's arguments depends on scalar i */
};

/* Memory that lasts until the plan is destroyed. Does nothing if *memory is already set. */
bool plan_take(plan *p, size_t bytes, void **memory, kerf_error *err);
/* The most threads and dynamic shared memory that one kernel of program `index` is launched with.
 */
void plan_find_demand(const recipe *r, size_t index, size_t entry, uint64_t *threads,
                      uint64_t *shared);
/* As the space says. */
bool plan_fill_table(plan *p, size_t index, kerf_error *err);
uint64_t space_shaping_scalars(const space *s);

/* Whether the device can make the views that a schedule passes. */
bool plan_check_offsets(const device_info *device, const schedule *s, kerf_error *err);
/* Makes the images and samplers that schedule `index` needs on a stream, if it has not got them. */
bool plan_make_resources(plan *p, stream *on, size_t index, kerf_error *err);
void plan_release_resources(plan *p, const stream *of);
/* Queues schedule `index` with a stream's memory. */
bool plan_enqueue(plan *p, size_t index, const stream *on, void *queue, kerf_error *err);
