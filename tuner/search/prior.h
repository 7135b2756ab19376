/* Results from elsewhere, as a quality for any configuration. */
#pragma once

#include "tuner/search/regression.h"
#include "tuner/search/shortlist.h"

enum { PRIOR_MODELLED = 96, PRIOR_QUANTILES = 512 };

typedef struct prior {
    bool same_device;
    bool knows[MAX_PARAMETERS];
    const value_index *best; /* its best distinct configurations, in order */
    size_t best_count;
    struct prior_entry *entries; /* scores of what it measured, by hash */
    size_t entry_mask;
    /* Predicts the scores of the rest. */
    feature_set set;
    points modelled;
    float weights[PRIOR_MODELLED];
    float quality[PRIOR_QUANTILES]; /* at even steps of the score */
} prior;

/* False when memory runs out. Call prior_free() either way, before freeing the arena. */
bool prior_learn(prior *out, const search_prior *given, const feature_set *usual, arena *memory);
/* False if it says nothing about this domain. */
static inline bool prior_is_useful(const prior *known) {
    return known->best_count > 0;
}
void prior_free(prior *known);

/* Its best time over its time for each of `configs`, whose points are `all`; 0 for a failure. */
void prior_qualities(const prior *known, const points *all, const value_index *const *configs,
                     float *out);
/* Offers its best `count`. */
void prior_offer_best(const prior *known, size_t count, shortlist *candidates, rng *random);
