/* Identical devices, each with a thread that takes runs from one queue, and one more thread for
 * runs under a checker. The functions are for the thread that created it. */
#pragma once

#include "tuner/executor/compile_pool.h"
#include "tuner/executor/device_catalog.h"
#include "tuner/executor/runner.h"

typedef struct queued_run {
    uint64_t ticket;
    run_order order; /* it points at the next two */
    test_case on;
    measure_request request;
    const case_arrays *arrays; /* they must last until the run is finished */
    atomic_bool abandoned;

    run_report report;
    limits_reply limits; /* of RUN_LIMITS */
    health_reply health; /* now and then; else zero */
    text returned;       /* of a sweep's trial */
    bool had_to_wait;    /* for another kerf on the same device */
    struct queued_run *next;
    measurement results[];
} queued_run;

typedef struct run_queue_settings {
    const device_info *const *devices;
    size_t device_count;
    timeouts timeouts;
    sweep_request sweep;
    bool warm_cache, thorough_checkers;
    compile_pool *pool; /* paused while a CPU device is timed */
    wakeup *on_finished;
} run_queue_settings;

typedef struct run_queue run_queue;

/* NULL on failure. The catalog gives the first device its worker, and must outlive the queue. */
run_queue *run_queue_create(const run_queue_settings *settings, device_catalog *catalog,
                            kerf_error *err);
void run_queue_destroy(run_queue *queue);

/* Copies the order. NULL when memory runs out. */
queued_run *queued_run_make(uint64_t ticket, const run_order *order);
void queued_run_free(queued_run *run);
void run_queue_add(run_queue *queue, queued_run *run);
/* For a run whose report the caller has filled in itself. */
void run_queue_add_finished(run_queue *queue, queued_run *run);
/* In the order in which they finished; NULL if none has. */
queued_run *run_queue_take_finished(run_queue *queue);

/* Finishes, as abandoned, the runs that wait for any device and are not urgent. */
void run_queue_drop_waiting(run_queue *queue);
/* Abandons a device's runs, running or not. ANY_DEVICE: every device's, but not the checker's. */
void run_queue_abandon(run_queue *queue, int device);
