#include "tuner/search/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What is assumed before any result, in units of the scores' deviation. A parameter with few
 * values is often a switch between code paths, so any change of it counts for more. */
static const float DECAY_SWITCH = 0.6f, DECAY_ANY_CHANGE = 0.05f, DECAY_POSITION = 0.5f,
                   DECAY_UNROUND = 0.15f, DECAY_PRIORS = 2;
static const float TOTAL_DECAY = 1.5f; /* the sum is drawn halfway to it, as a ratio */
static const float NOISE = 0.01f, LEVEL_VARIANCE = 1, POSITION_SLOPE_VARIANCE = 0.2f;
static const float UNROUND_SLOPE = -0.35f, UNROUND_SLOPE_VARIANCE = 0.04f;
static const float PRIORS_SLOPE = 0.9f * QUALITY_SCALE,
                   PRIORS_SLOPE_VARIANCE = 0.25f * QUALITY_SCALE * QUALITY_SCALE;

static bool is_unround(double number) {
    int exponent;
    return number > 0 && number == floor(number) && frexp(number, &exponent) != 0.5;
}

static float *add_feature(feature_set *set, size_t parameter, feature kind, arena *memory) {
    size_t count = set->domain->parameters[parameter].value_count;
    float *of_value = arena_array(memory, count + 1, sizeof *of_value);
    if (!of_value)
        return NULL;
    kind.group = parameter;
    kind.of_value = of_value;
    set->features[set->count++] = kind;
    of_value[count] = 0.5f;
    return of_value;
}

/* Sizes and counts act by their ratios, so positions are logarithmic. */
static bool add_positions(feature_set *set, size_t p, double least, double most, arena *memory) {
    const search_parameter *parameter = &set->domain->parameters[p];
    double first = least > 0 ? least : 1, span = log((most - least) / first + 1);
    if (!(span > 0 && isfinite(span)))
        return true;
    float *position = add_feature(
        set, p, (feature){.decay = DECAY_POSITION, .slope_variance = POSITION_SLOPE_VARIANCE},
        memory);
    if (!position)
        return false;
    for (size_t v = 0; v < parameter->value_count; v++) {
        double number = parameter->numbers[v];
        position[v] = isnan(number) ? 0.5f : (float)(log((number - least) / first + 1) / span);
    }
    return true;
}

static bool add_parameter(feature_set *set, size_t p, arena *memory) {
    const search_parameter *parameter = &set->domain->parameters[p];
    size_t count = parameter->value_count, unround = 0;
    double least = INFINITY, most = -INFINITY;
    for (size_t v = 0; v < count; v++) {
        least = fmin(least, parameter->numbers[v]);
        most = fmax(most, parameter->numbers[v]);
        unround += is_unround(parameter->numbers[v]);
    }
    bool ordered = count > 2 && least < most;
    float decay = fmaxf(DECAY_SWITCH / (float)(ordered ? count : 2), DECAY_ANY_CHANGE);
    float *identity = add_feature(set, p, (feature){.decay = decay}, memory);
    if (!identity)
        return false;
    for (size_t v = 0; v <= count; v++)
        identity[v] = (float)v;
    if (!ordered)
        return true;
    if (!add_positions(set, p, least, most, memory))
        return false;
    if (unround == 0 || unround == count)
        return true;
    float *flag = add_feature(set, p,
                              (feature){.decay = DECAY_UNROUND,
                                        .slope = UNROUND_SLOPE,
                                        .slope_variance = UNROUND_SLOPE_VARIANCE},
                              memory);
    if (!flag)
        return false;
    for (size_t v = 0; v < count; v++)
        flag[v] = is_unround(parameter->numbers[v]);
    return true;
}

bool features_init(feature_set *set, const search_domain *domain, arena *memory) {
    *set = (feature_set){.domain = domain, .noise = NOISE};
    for (size_t p = 0; p < domain->parameter_count; p++)
        if (domain->parameters[p].value_count > 1 && !add_parameter(set, p, memory))
            return false;
    set->first_prior = set->count;
    float total = 0;
    for (size_t f = 0; f < set->count; f++)
        total += set->features[f].decay;
    for (size_t f = 0; f < set->count; f++)
        set->features[f].decay *= sqrtf(TOTAL_DECAY / total);
    return true;
}

void features_add_priors(feature_set *set, size_t prior_count) {
    for (size_t i = 0; i < prior_count; i++)
        set->features[set->count++] =
            (feature){.decay = DECAY_PRIORS / (float)prior_count,
                      .slope = PRIORS_SLOPE / (float)prior_count,
                      .slope_variance = PRIORS_SLOPE_VARIANCE / (float)prior_count,
                      .group = MAX_PARAMETERS + i};
}

static float value_of(const feature_set *set, const feature *f, const value_index *config) {
    value_index v = config[f->group];
    return f->of_value[v == NO_VALUE ? set->domain->parameters[f->group].value_count : v];
}

float features_unround(const feature_set *set, const value_index *config) {
    float count = 0;
    for (const feature *f = set->features; f < set->features + set->first_prior; f++)
        if (f->slope < 0)
            count += value_of(set, f, config);
    return count;
}

bool points_reset(points *all, const feature_set *set, size_t capacity) {
    free(all->columns);
    *all = (points){calloc(set->count * capacity + 1, sizeof(float)), 0, capacity};
    return all->columns != NULL;
}

void points_add(points *all, const feature_set *set, const value_index *config) {
    for (size_t f = 0; f < set->first_prior; f++)
        points_column(all, f)[all->count] = value_of(set, &set->features[f], config);
    all->count++;
}

/* exp(-x) for x >= 0, as the 64th power of a short series, which vectorises. */
static inline float exp_of_negative(float x) {
    float t = (x < 16 ? x : 16) * (1.0f / 64);
    float y = 1 - t * (1 - t * (1.0f / 2 - t * (1.0f / 6 - t * (1.0f / 24))));
    for (int squarings = 0; squarings < 6; squarings++)
        y *= y;
    return y;
}

WIDEST_VECTORS void covariance_decaying(const feature_set *set, const points *one, size_t i,
                                        const points *many, size_t from, size_t to,
                                        float *restrict out) {
    size_t count = to - from;
    memset(out, 0, count * sizeof *out);
    for (size_t f = 0; f < set->count; f++) {
        const float *restrict column = points_column(many, f) + from;
        float own = points_column(one, f)[i], decay = set->features[f].decay;
        for (size_t j = 0; j < count; j++) {
            float distance = fabsf(column[j] - own);
            out[j] += decay * (distance < 1 ? distance : 1);
        }
    }
    for (size_t j = 0; j < count; j++)
        out[j] = exp_of_negative(out[j]);
}

WIDEST_VECTORS void covariance_add_lines(const feature_set *set, const points *one, size_t i,
                                         const points *many, size_t from, size_t to,
                                         float *restrict out) {
    for (size_t j = 0; j < to - from; j++)
        out[j] += LEVEL_VARIANCE;
    for (size_t f = 0; f < set->count; f++) {
        const float *restrict column = points_column(many, f) + from;
        float scale = set->features[f].slope_variance * points_column(one, f)[i];
        for (size_t j = 0; scale != 0 && j < to - from; j++)
            out[j] += scale * column[j];
    }
}

void points_expectation(const feature_set *set, const points *all, float *mean, float *variance) {
    for (size_t j = 0; j < all->count; j++) {
        mean[j] = 0;
        variance[j] = 1 + LEVEL_VARIANCE;
    }
    for (size_t f = 0; f < set->count; f++) {
        const feature *along = &set->features[f];
        const float *column = points_column(all, f);
        for (size_t j = 0; j < all->count; j++) {
            mean[j] += along->slope * column[j];
            variance[j] += along->slope_variance * column[j] * column[j];
        }
    }
}
