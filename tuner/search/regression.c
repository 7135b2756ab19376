#include "tuner/search/regression.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* This many points of every row stay in the processor's cache. */
enum { BLOCK = 256 };

static float *row_of(const regression *g, size_t observation) {
    return g->rows + observation * g->all->count;
}

/* out += the sum of scales[r] * rows[r * stride...] */
WIDEST_VECTORS static void add_rows(float *restrict out, size_t length, const float *restrict rows,
                                    size_t stride, const float *restrict scales, size_t row_count) {
    size_t r = 0;
    for (; r + 4 <= row_count; r += 4, rows += 4 * stride)
        for (size_t j = 0; j < length; j++)
            out[j] += (scales[r] * rows[j] + scales[r + 1] * rows[stride + j]) +
                      (scales[r + 2] * rows[2 * stride + j] + scales[r + 3] * rows[3 * stride + j]);
    for (; r < row_count; r++, rows += stride)
        for (size_t j = 0; j < length; j++)
            out[j] += scales[r] * rows[j];
}

/* One step of a Cholesky factorisation, for points `from` to `to`. */
static void fill_row(regression *g, size_t observation, size_t from, size_t to) {
    size_t point = g->observed[observation];
    float *row = row_of(g, observation) + from, scales[MAX_OBSERVED];
    for (size_t r = 0; r < observation; r++)
        scales[r] = -row_of(g, r)[point];
    covariance_decaying(g->set, g->all, point, g->all, from, to, row);
    covariance_add_lines(g->set, g->all, point, g->all, from, to, row);
    add_rows(row, to - from, g->rows + from, g->all->count, scales, observation);
    float scale = 1 / g->deviation[observation], *variance = g->variance + from;
    for (size_t j = 0; j < to - from; j++) {
        row[j] *= scale;
        variance[j] -= row[j] * row[j];
    }
}

static void observe_among(regression *g, size_t point, size_t from, size_t to) {
    size_t observation = g->observed_count++;
    g->observed[observation] = point;
    g->deviation[observation] = sqrtf(fmaxf(g->variance[point], 0) + g->set->noise);
    fill_row(g, observation, from, to);
}

bool regression_reset(regression *g, const feature_set *set, const points *all, size_t observed,
                      size_t room) {
    size_t count = all->count;
    g->set = set;
    g->all = all;
    g->observed_count = 0;
    float *rows = realloc(g->rows, ((room + 2) * count + 1) * sizeof *rows);
    if (!rows)
        return false;
    g->rows = rows;
    g->expected = row_of(g, room);
    g->variance = row_of(g, room + 1);
    points_expectation(set, all, g->expected, g->variance);
    for (size_t i = 0; i < observed; i++)
        observe_among(g, i, 0, observed);
    for (size_t from = observed; from < count; from += BLOCK)
        for (size_t i = 0; i < observed; i++)
            fill_row(g, i, from, from + BLOCK < count ? from + BLOCK : count);
    return true;
}

void regression_observe(regression *g, size_t point) {
    observe_among(g, point, 0, g->all->count);
}

void regression_free(regression *g) {
    free(g->rows);
    *g = (regression){0};
}

void regression_surprises(const regression *g, const float *expected, const float *results,
                          float *surprises) {
    size_t count = g->observed_count;
    for (size_t i = 0; i < count; i++)
        surprises[i] = results[i] - (expected ? expected[g->observed[i]] : 0);
    for (size_t i = 0; i < count; i++) {
        float surprise = isnan(surprises[i]) ? 0 : surprises[i] / g->deviation[i];
        const float *row = row_of(g, i);
        surprises[i] = surprise;
        for (size_t later = i + 1; later < count; later++)
            surprises[later] -= surprise * row[g->observed[later]];
    }
}

void regression_means(const regression *g, const float *expected, const float *surprises,
                      float *means) {
    size_t count = g->all->count;
    for (size_t j = 0; j < count; j++)
        means[j] = expected ? expected[j] : 0;
    add_rows(means, count, g->rows, count, surprises, g->observed_count);
}

void regression_weights(const regression *g, float *surprises) {
    for (size_t i = g->observed_count; i-- > 0;) {
        const float *row = row_of(g, i);
        for (size_t later = i + 1; later < g->observed_count; later++)
            surprises[i] -= row[g->observed[later]] * surprises[later];
        surprises[i] /= g->deviation[i];
    }
}

bool regression_precision(const regression *g, float *out) {
    size_t count = g->observed_count;
    float *inverse = calloc(count * count + 1, sizeof *inverse); /* of the lower factor */
    if (!inverse)
        return false;
    float scales[MAX_OBSERVED];
    for (size_t i = 0; i < count; i++) {
        for (size_t r = 0; r < i; r++)
            scales[r] = -row_of(g, r)[g->observed[i]] / g->deviation[i];
        add_rows(inverse + i * count, i, inverse, count, scales, i);
        inverse[i * count + i] = 1 / g->deviation[i];
    }
    memset(out, 0, count * count * sizeof *out);
    for (size_t i = 0; i < count; i++) {
        for (size_t r = i; r < count; r++)
            scales[r - i] = inverse[r * count + i];
        add_rows(out + i * count, count, inverse + i * count, count, scales, count - i);
    }
    free(inverse);
    return true;
}
