/* The tuning loop: a state machine that takes events and gives actions. It tunes several problems
 * in turns, on identical devices that share one search. It has no thread, clock, SQL or driver, so
 * a test can run hours of it in milliseconds. tuner/executor carries its actions out. */
#pragma once

#include "tuner/tune/events.h"

typedef struct loop_settings {
    double started_at, budget_s; /* on the events' clock */
    double unix_offset;          /* from that clock to Unix time, for the rows' timestamps */
    bool budget_is_soft; /* nobody asked for it, so each problem may take what a winner needs */
    size_t trial_limit;  /* for each problem; SIZE_MAX for none */
    search_strategy strategy;
    uint64_t seed;
    size_t jobs, device_count;
    bool is_shard;    /* the domain is a part of the space, which may hold nothing right */
    bool verify_only; /* check each problem's targets, and search nothing */
    bool is_sweep;    /* run every candidate once, twins too, and name no winner */

    /* Carries an action out, or starts to. It must not call loop_handle(). */
    void (*act)(void *context, const action *what);
    void *context;
} loop_settings;

typedef struct loop loop;

/* It fills in each goal's result as it goes. NULL when memory runs out. */
loop *loop_create(const loop_settings *settings, goal *goals, size_t goal_count);
void loop_destroy(loop *l);

/* Send EVENT_TIME_PASSED to start it, and then some 50 times a second. Returns true if it has more
 * to do at once, and so wants that event without a wait. */
bool loop_handle(loop *l, const event *e);
bool loop_is_done(const loop *l);
/* What ended the whole run, or NULL. A goal that fails says so in its result, and the rest go on.
 */
const kerf_error *loop_error(const loop *l);
