/* Learns which parameters matter, and how noisy results are. */
#pragma once

#include "tuner/search/features.h"

enum { FIT_GROUPS = MAX_PARAMETERS + SEARCH_MAX_PRIORS };

/* Logarithms of the factors on the usual decays and noise. A feature's decay has three: one that
 * all share, its parameter's and its own, so that few results move many together. */
typedef struct fit {
    float shared, of_group[FIT_GROUPS], of_feature[MAX_FEATURES], noise;
} fit;

/* Takes `steps` steps towards the most probable factors given each point's result, and leaves
 * `usual` with those factors in `out`. A zeroed fit is the usual one. False when memory runs out.
 */
bool fit_improve(fit *factors, const feature_set *usual, const points *observed,
                 const float *results, int steps, feature_set *out);
