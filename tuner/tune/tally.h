/* What a turn's trials add up to: counts, causes, and signs that the space itself is at fault. */
#pragma once

#include "tuner/tune/task.h"

enum { PROBES = 12 };

typedef struct tally {
    size_t total, right, compile_errors;
    bool one_compile_error; /* they all have the first one's message */
    uint64_t symptom;       /* the likeliest majority among wrong results */
    size_t symptom_lead, symptom_count;
    double *improved_at, *improved_to; /* the best time's history */
    size_t improvements;
    arena memory;
} tally;

/* Counts a new trial, here and in the task's result. */
void tally_add(tally *sum, task *t, const measurement *m);
/* Whether every trial failed to compile, and enough of them did to stop. */
bool tally_is_hopeless(const tally *sum);
/* Notes what the trials say of the reference, sets the result's late gain, and frees the tally. */
void tally_close(tally *sum, task *t, double started_at);
