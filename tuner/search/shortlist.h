/* The candidates that the model chooses among: a bounded set of valid, untried configurations. */
#pragma once

#include "tuner/search/features.h"
#include "tuner/search/history.h"

/* Zero it to start. */
typedef struct shortlist {
    const history *past;
    value_index *configs;
    size_t count, capacity;
    map members;
    bool failed; /* memory ran out, so some are missing */
} shortlist;

static inline const value_index *shortlist_config(const shortlist *candidates, size_t i) {
    return candidates->configs + i * candidates->past->domain->parameter_count;
}

/* Empties it. */
void shortlist_reset(shortlist *candidates, const history *past, size_t capacity);
void shortlist_free(shortlist *candidates);

/* Adds it if there is room and it is valid, untried and not there yet. Each NO_VALUE in it is
 * replaced at random. */
void shortlist_offer(shortlist *candidates, const value_index *config, rng *random);
/* Offers what differs from `config` in one parameter that has at most `most_values`. */
void shortlist_add_neighbours(shortlist *candidates, const value_index *config, size_t most_values,
                              rng *random);
/* Fills it up to `target` with parents changed in a few parameters; the first are favoured. */
void shortlist_add_mutants(shortlist *candidates, size_t target, const value_index *const *parents,
                           size_t parent_count, rng *random);
/* Fills it from the whole domain, favouring round values. */
void shortlist_add_random(shortlist *candidates, const feature_set *set, rng *random);
