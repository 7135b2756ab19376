/* The compile pool: worker processes that put programs in the disk cache. Each distinct program is
 * compiled once, whoever asks for it. Any thread may call these. */
#pragma once

#include "tuner/executor/child.h"

typedef struct pool pool;

/* One program on one kind of device. It lasts as long as the pool. */
typedef struct build {
    _Atomic bool done; /* the fields below are set once this is */
    bool failed, transient;
    trial_status status; /* of a failure */
    const char *message;
    uint64_t binary_hash;
    double compile_ms; /* 0 if it was in the cache */
} build;

/* The cores that this process may use, by its affinity and its cgroup's quota. */
size_t pool_available_cores(void);

pool *pool_create(size_t jobs, double timeout_s);
void pool_destroy(pool *p);
size_t pool_jobs(const pool *p);
/* Time spent compiling so far, summed over the workers. */
double pool_busy_seconds(pool *p);

/* Copies `source` but for its text, which must outlive the pool, as must `device`. If this
 * causes a compile, it adds 1 to *compiled (which may be NULL) when that ends. */
const build *pool_submit(pool *p, const device_info *device, const program *source,
                         atomic_size_t *compiled);
/* Drops what is queued for this kind of device, and stops what is running if `running_too`. Those
 * builds stay undone until they are submitted again. */
void pool_cancel(pool *p, const device_info *device, bool running_too);

/* Keeps the cores free for timing on a CPU: waits for running compiles, and starts none until
 * pool_resume(). One holder at a time. False if patience ran out first. */
bool pool_pause(pool *p, patience wait);
void pool_resume(pool *p);

/* Threads that wait for builds or for each other all sleep here. pool_wait() returns once
 * pool_notify() has been called since `seen` was read, or after 20 ms. */
uint64_t pool_news(pool *p);
void pool_wait(pool *p, uint64_t seen);
void pool_notify(pool *p);
