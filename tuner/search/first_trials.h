/* The first trials, chosen before there is anything to model. */
#pragma once

#include "tuner/search/prior.h"

/* Fills `out` in the order to try them: the best on this device at other sizes, then a few that
 * together do well on every prior, then the first with a switch set otherwise.
 * With no priors, a few random ones with round values. False when memory runs out. */
bool first_trials_choose(const feature_set *set, const prior *priors, size_t prior_count,
                         const history *past, rng *random, shortlist *out);
