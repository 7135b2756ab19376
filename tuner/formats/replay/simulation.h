/* A tuning run acted out from recorded costs: compile workers that feed one device. The search
 * hears a result only when the simulated clock reaches the end of that trial. */
#pragma once

#include "tuner/formats/replay/recorded_space.h"

typedef struct simulation_params {
    search_params search;
    size_t trials; /* 0: until the search has converged */
    size_t jobs;   /* 1: one trial at a time; else up to twice as many are outstanding */
    const kerf_listener *listener; /* may end the run after any trial */
} simulation_params;

typedef struct visit {
    const recorded_trial *trial;
    double finished_s; /* on the simulated clock */
} visit;

typedef struct simulation {
    visit *visits; /* in the order they finished; the caller frees it */
    size_t visit_count;
    bool converged;
    double search_s; /* real processor time spent inside the search */
} simulation;

/* False when memory runs out. Free the visits either way. */
bool simulate(const recorded_space *space, const simulation_params *params, simulation *out);
