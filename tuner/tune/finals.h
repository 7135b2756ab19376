/* The second stage of a turn: times the best few again, side by side, and so ranks them. */
#pragma once

#include "tuner/tune/turn.h"

/* The best trials that may be served, in the database's order. */
typedef struct ranking {
    trial **items;
    size_t count;
} ranking;

typedef struct finals {
    trial *field[MAX_CONFIGS];
    size_t count;
    trial *incumbent; /* the winner of earlier finals, or NULL */
    int rounds;
    uint64_t ticket;
} finals;

/* Starts a round if the ranking calls for one. */
bool finals_start(finals *f, turn *t, const ranking *ranked);
/* Stores the round's results. False if it was cut short. */
bool finals_finish(finals *f, turn *t, const run_report *report);
/* Makes `winner` the only finalist, and so puts it first. */
void finals_crown(turn *t, trial *winner);
/* Whether two finalists' times differ by no more than their noise. */
bool finals_are_tied(const trial *a, const trial *b);
