/* A recording as a search sees it: its configurations are the domain. */
#pragma once

#include "base/map.h"
#include "tuner/formats/import/recording.h"
#include "tuner/search/search.h"

/* It must not move once built, and the problem must outlive it. */
typedef struct recorded_space {
    const recorded_problem *problem;
    search_domain domain;
    const char *names[MAX_PARAMETERS];
    search_parameter parameters[MAX_PARAMETERS];
    map value_indices, trials;
    arena memory;
} recorded_space;

/* Call recorded_space_free() after a failure too. */
bool recorded_space_build(const recorded_problem *problem, recorded_space *out, kerf_error *err);
void recorded_space_free(recorded_space *space);

/* NULL if the recording lacks that configuration. */
const recorded_trial *recorded_space_find(const recorded_space *space, const value_index *config);
/* Another recording in this space's terms, which lasts as long as the space. Its count is 0 if it
 * has no value of any parameter that varies here. */
bool recorded_space_prior(recorded_space *space, const recorded_problem *other, search_prior *out,
                          kerf_error *err);
