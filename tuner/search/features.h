/* Configurations as points, and how alike the results of two points are expected to be. */
#pragma once

#include "base/arena.h"
#include "base/simd.h"
#include "tuner/search/search.h"

enum { MAX_FEATURES = 3 * MAX_PARAMETERS + SEARCH_MAX_PRIORS };

/* Where there are priors, a result's score is its quality (the best time over its own) times this:
 * devices are expected to differ by about a fifth. */
enum { QUALITY_SCALE = 5 };

/* One coordinate of a point. Two points' covariance is exp(-sum of decay * min(1, |a - b|)), plus
 * that of a straight line along each feature, whose slope is only roughly known. */
typedef struct feature {
    float decay;
    float slope, slope_variance;
    size_t group;          /* the parameter; or MAX_PARAMETERS plus the prior */
    const float *of_value; /* by value index, then one for NO_VALUE; NULL for a prior */
} feature;

/* The features of single parameters, then one for each prior. */
typedef struct feature_set {
    const search_domain *domain;
    feature features[MAX_FEATURES];
    size_t count, first_prior;
    float noise; /* the variance of one result, where that of the decaying part is 1 */
} feature_set;

/* Points, one feature after another, so that arithmetic runs along many points at once. */
typedef struct points {
    float *columns;
    size_t count, capacity;
} points;

static inline float *points_column(const points *all, size_t f) {
    return all->columns + f * all->capacity;
}

/* False when memory runs out. */
bool features_init(feature_set *set, const search_domain *domain, arena *memory);
/* Adds a feature for the quality on each prior. */
void features_add_priors(feature_set *set, size_t prior_count);
/* How many of its values are whole numbers but no power of two, where the list has both kinds. */
float features_unround(const feature_set *set, const value_index *config);

/* Makes room for `capacity` points and leaves none. Free `columns`. False when memory runs out. */
bool points_reset(points *all, const feature_set *set, size_t capacity);
/* Adds a point, but for the priors' features. */
void points_add(points *all, const feature_set *set, const value_index *config);

/* Between point `i` of `one` and points `from` to `to` of `many`, into out[0...]. */
void covariance_decaying(const feature_set *set, const points *one, size_t i, const points *many,
                         size_t from, size_t to, float *out);
/* Adds the straight lines' part to the same. */
void covariance_add_lines(const feature_set *set, const points *one, size_t i, const points *many,
                          size_t from, size_t to, float *out);
/* What is expected of each point before any result, and the variance of that. */
void points_expectation(const feature_set *set, const points *all, float *mean, float *variance);
