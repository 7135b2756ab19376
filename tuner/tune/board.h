/* Where the screening loop and the devices meet. The loop posts candidates and collects their
 * results; a thread for each device, its lane, measures those whose programs are built. */
#pragma once

#include "tuner/tune/task.h"

#include <pthread.h>

typedef enum candidate_state {
    CANDIDATE_WAITING,
    CANDIDATE_TAKEN,
    CANDIDATE_FINISHED
} candidate_state;

typedef struct candidate {
    value_index config[MAX_PARAMETERS];
    recipe recipe;
    const build **builds; /* one for each of the recipe's programs */
    candidate_state state;
    measurement result;
    double compile_ms;
    struct candidate *next;
} candidate;

typedef struct board {
    task *task;
    const build **groundwork; /* what setting the problem up will load */
    size_t groundwork_count;
    _Atomic double give_up_at; /* a trial still running then is abandoned */
    atomic_bool closing;       /* lanes take no more */

    pthread_mutex_t lock;  /* guards all below, and each candidate's state */
    candidate *candidates; /* oldest first */
    double best_ms;        /* INFINITY until one is right */
    value_index best[MAX_PARAMETERS];
    map measured; /* results by recipe_identity() */
    arena memory;
    bool reference_is_settled; /* the task's reference_config gives an answer */
    bool needs_stand_in;       /* the default cannot serve as the reference */
    double drifted_since;      /* Unix seconds from which times are suspect, or 0 */
    double first_ready_at;
    bool failed;
    kerf_error error;
} board;

typedef struct lane {
    board *board;
    runner *runner;
    pthread_t thread;
    /* One configuration that is timed again and again, to see whether the device keeps its speed.
     */
    value_index sentinel[MAX_PARAMETERS];
    double sentinel_ms, checked_at, checked_at_unix;
} lane;

bool candidate_is_built(const candidate *c);
/* A thread's body; `context` is its lane. Ends when the board is closing. */
void *lane_run(void *context);
/* Verifies and times one configuration on the lane's device. */
run_result lane_screen(lane *l, const value_index *config, double best_ms, double compile_ms,
                       measurement *out, kerf_error *err);
/* Every few seconds, looks for drift, throttling and other users of the device. */
void lane_watch_device(lane *l);
