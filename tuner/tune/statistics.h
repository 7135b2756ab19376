/* What a turn's trials add up to: counts, causes, and signs that the space itself is at fault. */
#pragma once

#include "tuner/tune/turn.h"

/* So many failures, with nothing right, speak of the space and not of its configurations. */
enum { TELLING_FAILURES = 12 };

typedef struct improvement {
    double at, to_ms;
} improvement;

typedef struct statistics {
    size_t total, right, compile_errors;
    bool one_compile_error; /* they all have the first one's message */
    uint64_t symptom;       /* the likeliest majority among wrong results */
    size_t symptom_lead, symptom_count;
    improvement *improvements; /* the best time's history */
    size_t improvement_count;
} statistics;

/* Counts a new trial, here and in the turn's result. */
void statistics_add(statistics *sum, turn *t, const measurement *m);
/* Whether every trial failed to compile, and enough of them did to stop. */
bool statistics_are_hopeless(const statistics *sum);
/* Notes what the trials say of the reference, and sets the result's late gain. */
void statistics_conclude(const statistics *sum, turn *t, double started_at);
