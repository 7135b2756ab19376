/* Chooses the candidate with the highest expected improvement. It works in rounds: each fits the
 * model to a training set from the history, gathers a shortlist, and then serves several choices.
 */
#pragma once

#include "tuner/search/prior.h"

typedef struct surrogate surrogate;

/* What it is given must outlive it. NULL when memory runs out. */
surrogate *surrogate_create(const history *past, const feature_set *set, const prior *priors,
                            size_t prior_count, rng *random);
void surrogate_destroy(surrogate *m);

/* An untried configuration, which the caller adds to the history. */
choice_result surrogate_choose(surrogate *m, value_index *config);
