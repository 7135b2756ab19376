/* The last stage of a turn: goes down the ranking until the tuned size has a winner that passes its
 * checks, and other sizes have one too. */
#pragma once

#include "tuner/tune/evidence.h"
#include "tuner/tune/finals.h"

typedef struct winners {
    evidence evidence; /* of the configuration in hand */
    trap trap;
    size_t overturned; /* passed as trials, and failed as winners */
    bool gave_up_on_sizes, out_of_time, crowned;
} winners;

/* Starts the checks of the next configuration that needs them. False if there is none. */
bool winners_start_next(winners *w, turn *t, const ranking *ranked);
/* Once the checks in hand are done. */
void winners_take_evidence(winners *w, turn *t);
/* If time ran out with an unchecked configuration first, while others like it were failing, puts
 * the best one that passed in its place, and returns true. */
bool winners_fall_back(winners *w, turn *t, const ranking *ranked);
/* Fills in the turn's result, and says what the winner lacks. */
void winners_report(turn *t, const ranking *ranked);
