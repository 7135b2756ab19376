/* Worker processes that put programs in the disk cache. Each distinct program is compiled once,
 * whoever asks for it. Any thread may call these. */
#pragma once

#include "tuner/executor/child.h"
#include "tuner/executor/threads.h"

#include <stdatomic.h>

typedef struct compile_pool compile_pool;

/* One program on one kind of device. It lasts as long as the pool. */
typedef struct build {
    atomic_bool done; /* the fields below are set once this is */
    bool failed, transient;
    trial_status status; /* of a failure */
    const char *message; /* the cause of a failure, or else a note, or "" */
    uint64_t binary_hash;
    double compile_ms; /* 0 if it was in the cache */
} build;

typedef struct compile_totals {
    size_t programs; /* users' own, and not from the cache */
    double seconds;  /* summed over the workers */
} compile_totals;

/* The cores that this process may use, by its affinity and its cgroup's quota. */
size_t available_cores(void);

/* `worker` and `on_done` must outlive it. NULL on failure. */
compile_pool *pool_create(const worker_program *worker, size_t jobs, double timeout_s,
                          wakeup *on_done, kerf_error *err);
void pool_destroy(compile_pool *pool);

/* `device` must outlive the pool, and is also what totals are kept by. NULL when memory runs out.
 */
const build *pool_submit(compile_pool *pool, const device_info *device, const program *source);
/* For one of the worker's own checking kernels: see compile_request. */
const build *pool_submit_helper(compile_pool *pool, const device_info *device, int helper);
/* Drops what is queued for this device, and stops what is running if `running_too`. Those builds
 * stay undone until they are submitted again. */
void pool_cancel(compile_pool *pool, const device_info *device, bool running_too);
/* What was compiled for this device since the last call. */
compile_totals pool_take_totals(compile_pool *pool, const device_info *device);

/* For a device that allows one context. Where the driver compiles, the workers close theirs, and
 * from now on leave the compiling to the run worker. */
void pool_give_up_contexts(compile_pool *pool);

/* Keeps the cores free for timing on a CPU: waits for running compiles, and starts none until
 * pool_resume(). One holder at a time. False if it was cancelled first. */
bool pool_pause(compile_pool *pool, cancel_check cancel);
void pool_resume(compile_pool *pool);
