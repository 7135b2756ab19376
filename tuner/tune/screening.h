/* The first stage of a turn: keeps the compilers and the devices supplied, and stores what comes
 * back. Each configuration is verified once, and timed briefly. */
#pragma once

#include "tuner/tune/choices.h"
#include "tuner/tune/statistics.h"

typedef enum candidate_state {
    CANDIDATE_BUILDING,
    CANDIDATE_BUILT,   /* it waits for the right answer, or for its twin's result */
    CANDIDATE_RUNNING, /* or waiting for a device */
    CANDIDATE_HELD     /* it failed, and the device has yet to show that it still works */
} candidate_state;

/* A configuration on its way to a result. */
typedef struct candidate {
    value_index config[MAX_PARAMETERS];
    candidate_state state;
    uint64_t ticket;   /* of its build or run */
    uint64_t identity; /* equal for twins, which do the same on the device */
    double compile_ms;
    measurement failure; /* while it is held */
    int device;
    double held_at;
    bool was_repeated;
    struct candidate *next;
} candidate;

typedef enum reference_state {
    REFERENCE_UNASKED,
    REFERENCE_BUILDING,
    REFERENCE_PREPARING,
    REFERENCE_NEEDS_STAND_IN,
    REFERENCE_READY
} reference_state;

/* What is known of one device's health. */
typedef struct device_watch {
    uint64_t proof_ticket; /* a run of what worked before, after a failure */
    bool proof_is_in_new_worker;
    value_index proof_config[MAX_PARAMETERS];

    /* One configuration that is timed again and again, to see whether the speed holds. */
    value_index yardstick[MAX_PARAMETERS];
    uint64_t yardstick_ticket;
    double yardstick_ms, checked_at;
    bool seems_to_drift;
} device_watch;

typedef struct screening {
    turn *turn;
    choices choices;
    statistics statistics;
    double started_at;
    candidate *candidates; /* oldest first */
    map twins;             /* results by identity */
    size_t unjudged_in_a_row;
    double best_ms; /* INFINITY until one is right */
    value_index best[MAX_PARAMETERS];

    reference_state reference;
    uint64_t reference_ticket;
    bool tried_stored_stand_in, opened_checker;
    device_watch *devices;

    stop_reason winding_down; /* why nothing more is chosen, or STOP_NOT_STARTED */
    stop_reason stop;         /* why only runs that have started still count, likewise */
} screening;

void screening_start(screening *s, turn *t);
/* Returns true if it has more to do at once. */
bool screening_handle(screening *s, const event *e);
bool screening_is_done(const screening *s);
/* Sets the result's reason for stopping, and frees it. */
void screening_end(screening *s);

/* ---- Between its files ---- */

/* Records a candidate's result, and frees it. */
void screening_finish(screening *s, candidate *c, const measurement *m);
void screening_drop(screening *s, candidate *c);

/* reference.c: finds the right answer before any trial runs. */
/* For a default that is stored as failing, takes the best stored trial in its place. */
void reference_recall_stand_in(turn *t);
void reference_start(screening *s);
void reference_handle(screening *s, const event *e);

/* device_watch.c: tells a configuration's failure from the device's, and notices drift. */
void watch_take_result(screening *s, candidate *c, const run_report *report);
void watch_handle(screening *s, const event *e);
