/* Gaussian process regression over a fixed set of points, some of which are observed. Observing one
 * more takes one pass over the rest, and lowers their variance before its result is known. */
#pragma once

#include "tuner/search/features.h"

enum { MAX_OBSERVED = 288 };

/* Zero it to start. */
typedef struct regression {
    const feature_set *set;
    const points *all;
    size_t observed[MAX_OBSERVED], observed_count; /* indices into `all` */
    float deviation[MAX_OBSERVED];                 /* of each, given those before it */
    float *rows;                /* for each, what one deviation there adds to every point's mean */
    float *expected, *variance; /* for each point: the mean before any result; the variance now */
} regression;

/* Starts again with the first `observed` points observed, and room for `room` in all. False when
 * memory runs out. */
bool regression_reset(regression *g, const feature_set *set, const points *all, size_t observed,
                      size_t room);
void regression_observe(regression *g, size_t point);
void regression_free(regression *g);

/* Each observation's surprise, in deviations, from its result. A NaN result is one not yet known,
 * which is taken to be as predicted. `expected` is NULL for a quantity expected to be 0. */
void regression_surprises(const regression *g, const float *expected, const float *results,
                          float *surprises);
/* Every point's mean. */
void regression_means(const regression *g, const float *expected, const float *surprises,
                      float *means);
/* Turns surprises into weights: a point's mean is the sum of its covariance with each observed
 * point times that one's weight. */
void regression_weights(const regression *g, float *surprises);
/* The inverse of the observed points' covariance, row after row. False when memory runs out. */
bool regression_precision(const regression *g, float *out);
