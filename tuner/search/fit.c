#include "tuner/search/fit.h"

#include "tuner/search/regression.h"

#include <math.h>
#include <stdlib.h>

/* How far each logarithm is expected to stray from 0, and may move in one step. */
static const float SHARED_SPREAD = 0.3f, GROUP_SPREAD = 0.6f, FEATURE_SPREAD = 0.4f,
                   NOISE_SPREAD = 1, LONGEST_STEP = 0.4f;

static void apply(const fit *factors, const feature_set *usual, feature_set *out) {
    *out = *usual;
    out->noise *= expf(factors->noise);
    for (size_t f = 0; f < out->count; f++)
        out->features[f].decay *= expf(factors->shared + factors->of_group[out->features[f].group] +
                                       factors->of_feature[f]);
}

WIDEST_VECTORS static void add_weighted_distances(float *restrict sums,
                                                  const float *restrict weights,
                                                  const float *restrict column, size_t i) {
    for (size_t j = 0; j < i; j++) {
        float distance = fabsf(column[j] - column[i]);
        sums[j] += weights[j] * (distance < 1 ? distance : 1);
    }
}

/* Of the log likelihood, with the results' overall variance at its most likely value. */
static bool find_gradient(const regression *g, const float *results, fit *out) {
    const feature_set *set = g->set;
    size_t count = g->observed_count;
    float weights[MAX_OBSERVED], row[MAX_OBSERVED], variance = 1;
    regression_surprises(g, g->expected, results, weights);
    for (size_t i = 0; i < count; i++)
        variance += weights[i] * weights[i];
    variance /= (float)count + 1;
    regression_weights(g, weights);
    float *precision = calloc((count + set->count) * count + 1, sizeof *precision);
    if (!precision || !regression_precision(g, precision)) {
        free(precision);
        return false;
    }
    float *sums = precision + count * count;

    fit gradient = {0};
    for (size_t i = 0; i < count; i++) {
        const float *inverse = precision + i * count;
        float weight = weights[i] / variance;
        gradient.noise += 0.5f * set->noise * (weight * weights[i] - inverse[i]);
        covariance_decaying(set, g->all, i, g->all, 0, i, row);
        for (size_t j = 0; j < i; j++)
            row[j] *= inverse[j] - weight * weights[j];
        for (size_t f = 0; f < set->count; f++)
            add_weighted_distances(sums + f * count, row, points_column(g->all, f), i);
    }
    for (size_t f = 0; f < set->count; f++) {
        for (size_t j = 0; j < count; j++)
            gradient.of_feature[f] += set->features[f].decay * sums[f * count + j];
        gradient.of_group[set->features[f].group] += gradient.of_feature[f];
        gradient.shared += gradient.of_feature[f];
    }
    free(precision);
    *out = gradient;
    return true;
}

/* A bounded step, held back by a normal prior of that spread. */
static void step(float *factor, float gradient, float spread, float curvature) {
    float pull = 1 / (spread * spread);
    float change = (gradient - pull * *factor) / (pull + curvature);
    *factor += fmaxf(-LONGEST_STEP, fminf(LONGEST_STEP, change));
}

bool fit_improve(fit *factors, const feature_set *usual, const points *observed,
                 const float *results, int steps, feature_set *out) {
    regression g = {0};
    float curvature = 1 + (float)observed->count / 16;
    apply(factors, usual, out);
    bool ok = true;
    for (int i = 0; observed->count > 1 && i < steps; i++) {
        fit gradient;
        ok = regression_reset(&g, out, observed, observed->count, observed->count) &&
             find_gradient(&g, results, &gradient);
        if (!ok)
            break;
        step(&factors->shared, gradient.shared, SHARED_SPREAD, 4 * curvature);
        step(&factors->noise, gradient.noise, NOISE_SPREAD, curvature);
        for (size_t group = 0; group < FIT_GROUPS; group++)
            step(&factors->of_group[group], gradient.of_group[group], GROUP_SPREAD, curvature);
        for (size_t f = 0; f < usual->count; f++)
            step(&factors->of_feature[f], gradient.of_feature[f], FEATURE_SPREAD, curvature);
        apply(factors, usual, out);
    }
    regression_free(&g);
    return ok;
}
