/* Runs the tuning loop on a virtual clock, against a made-up compiler and device. The search, the
 * database and its ranking are the real ones. The space has a size n and parameters A and B, each
 * from 0 to 19, whose default is A = B = 0. */
#pragma once

#include "tuner/tune/loop.h"

enum { VIRTUAL_VALUES = 20, VIRTUAL_MOST_PROBLEMS = 4 };

/* One run of one configuration. */
typedef struct situation {
    int a, b;
    int64_t n, tuned_n;
    double now;
    measure_mode mode;
    bool signed_inputs, negative_inputs;
} situation;

typedef struct scenario {
    /* Changes a right result that takes virtual_bowl_ms(). It may be NULL. */
    void (*behave)(const situation *at, measurement *m);
    double budget_s;
    bool budget_is_soft;
    double compile_s, setup_s; /* of one program; of the inputs at the tuned size */
    double cancel_at;          /* 0: never */
    size_t jobs, problems;     /* 0: 4 and 1. Problem i has n = 2^20 * (i + 1). */
    size_t trial_limit;        /* 0: none */
    const size_range *range;   /* that the problems serve, or NULL */
    search_strategy strategy;
    uint64_t seed;
} scenario;

typedef struct outcome {
    goal goals[VIRTUAL_MOST_PROBLEMS];
    kerf_error error; /* that ended the whole run; KERF_OK if none did */
    double ended_at;
    double compiling_s; /* summed over the jobs */
    size_t builds, vetoes, turns;
    size_rule rule; /* only its nodes last */
    char notes[4000];
} outcome;

/* 1 ms at A = 13, B = 6 and n = 2^20, and more with the distance from there and with n. */
double virtual_bowl_ms(int a, int b, int64_t n);

/* A cmocka set-up and tear-down. Tunes between the two share a database. */
int virtual_set_up(void **state);
int virtual_tear_down(void **state);

/* The outcome lasts until the next call. */
const outcome *virtual_tune(scenario s);
/* How many stored trials meet an SQL condition. */
int virtual_count_trials(const char *condition);
