/* A Gaussian process over a fixed set of points, some of which are observed. Observing one more
 * takes one pass over the rest, and lowers their variance before its result is known. */
#pragma once

#include "tuner/search/features.h"

enum { MAX_OBSERVED = 288 };

/* Zero it to start. */
typedef struct gaussian {
    const feature_set *set;
    const points *all;
    size_t observed[MAX_OBSERVED], observed_count; /* indices into `all` */
    float deviation[MAX_OBSERVED];                 /* of each, given those before it */
    float *rows;                /* for each, what one deviation there adds to every point's mean */
    float *expected, *variance; /* for each point: the mean before any result; the variance now */
} gaussian;

/* Starts again with the first `observed` points observed, and room for `room` in all. */
void gaussian_reset(gaussian *g, const feature_set *set, const points *all, size_t observed,
                    size_t room);
void gaussian_observe(gaussian *g, size_t point);
void gaussian_free(gaussian *g);

/* Each observation's surprise, in deviations, from its result. A NaN result is one not yet known,
 * which is taken to be as predicted. `expected` is NULL for a quantity expected to be 0. */
void gaussian_surprises(const gaussian *g, const float *expected, const float *results,
                        float *surprises);
/* Every point's mean. */
void gaussian_means(const gaussian *g, const float *expected, const float *surprises, float *means);
/* Turns surprises into weights: a point's mean is the sum of its covariance with each observed
 * point times that one's weight. */
void gaussian_weights(const gaussian *g, float *surprises);
/* The inverse of the observed points' covariance, row after row. */
void gaussian_precision(const gaussian *g, float *out);
