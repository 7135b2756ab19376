/* Carries out the tuning loop's actions, with workers, the clock and the database, and feeds the
 * events back. Each model of device has a loop of its own. All of them run on the calling thread,
 * as do the database and every callback; other threads only wait for workers. */
#pragma once

#include "tuner/executor/data_set.h"
#include "tuner/executor/device_catalog.h"
#include "tuner/tune/loop.h"

/* Identical devices, which share one search for each goal in turn. */
typedef struct device_group {
    const device_info *devices[MAX_DEVICES];
    size_t device_count;
    goal *goals;
    data_source *sources; /* one for each goal */
    size_t goal_count;
} device_group;

/* What `kerf verify` found of one configuration. */
typedef struct verify_finding {
    const goal *goal;
    const evidence_report *evidence;
    const char *role;       /* "winner", "served", "pinned", "vetoed" or "carried" */
    bool decides;           /* its failure is the command's */
    size_t lifted, kept;    /* vetoes; the latter could not be repeated */
    const char *carried_to; /* devices' names as JSON strings, with commas between */
    size_t carried;
} verify_finding;

typedef struct executor_settings {
    const char *db_path;
    arena *results_memory; /* for what the goals' results point to */
    loop_settings loop;    /* but for what the executor knows itself: the devices, and how to act */
    timeouts timeouts;
    bool warm_cache;
    size_t shard, shard_count; /* of each goal's configurations; a count of 1 for all */

    const kerf_listener *listener;
    void (*progress)(void *context, const kerf_progress *progress); /* or NULL */

    /* With loop.verify_only. */
    bool new_inputs, carry;
    void (*found)(void *context, const verify_finding *finding);
    void *found_context;
    size_t *not_carried; /* counts the earlier winners that are left behind */

    /* With loop.is_sweep. */
    const kerf_sweep_options *sweep;
    sweep_request sweep_request;

    bool was_cancelled; /* set by executor_run() */
} executor_settings;

/* A goal that fails says so in its result, and the rest go on. False if the run as a whole could
 * not: the database, the host or a device failed. */
bool executor_run(device_group *groups, size_t group_count, device_catalog *catalog,
                  executor_settings *settings, kerf_error *err);

/* The default without the problem's pins, which must not change what counts as right. */
bool find_reference_config(const problem *p, value_index *config, kerf_error *err);
