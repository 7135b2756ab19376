#include "tuner/search/first_trials.h"

#include "tuner/search/draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    COLD_COUNT = 8,
    COLD_CHOICES = 64,     /* each is the roundest of this many */
    SAME_DEVICE_COUNT = 3, /* from the nearest size; one from each other */
    TRANSFERRED_COUNT = 4,
    CONTENDERS = 128,  /* from each prior */
    SWITCH_VALUES = 4, /* a parameter with no more values may be a switch between code paths */
    MOST = SAME_DEVICE_COUNT + SEARCH_MAX_PRIORS + TRANSFERRED_COUNT
};

/* What a configuration must add to the priors' summed quality to be worth a trial. */
static const float LEAST_GAIN = 0.015f;
/* The mean quality below which the priors' verdict on a switch is taken as settled. */
static const float LEAST_CHALLENGE = 0.7f;

static void add_same_device(const prior *priors, size_t prior_count, rng *random, shortlist *out) {
    size_t wanted = SAME_DEVICE_COUNT;
    for (const prior *known = priors; known < priors + prior_count; known++) {
        if (!known->same_device)
            continue;
        size_t target = out->count + wanted;
        for (size_t i = 0; i < known->best_count && out->count < target; i++)
            shortlist_offer(out, known->best + i * out->past->domain->parameter_count, random);
        wanted = 1;
    }
}

/* Each contender's quality on each prior, one prior after another. NULL when memory runs out, or
 * ran out for the contenders. */
static float *rate(const feature_set *set, const prior *priors, size_t prior_count,
                   const shortlist *contenders) {
    size_t count = contenders->count;
    const value_index **configs = calloc(count + 1, sizeof *configs);
    points all = {0};
    float *quality = NULL;
    if (configs && !contenders->failed && points_reset(&all, set, count))
        quality = calloc(prior_count * count + 1, sizeof *quality);
    for (size_t j = 0; quality && j < count; j++) {
        configs[j] = shortlist_config(contenders, j);
        points_add(&all, set, configs[j]);
    }
    for (size_t p = 0; quality && p < prior_count; p++)
        prior_qualities(&priors[p], &all, configs, quality + p * count);
    free(all.columns);
    free(configs);
    return quality;
}

/* The contender that adds most, and more than `least`, to what is covered; else `count`. */
static size_t best_addition(const float *quality, size_t count, const float *covered,
                            size_t prior_count, float least) {
    size_t chosen = count;
    for (size_t j = 0; j < count; j++) {
        float gain = 0;
        for (size_t p = 0; p < prior_count; p++)
            gain += fmaxf(quality[p * count + j] - covered[p], 0);
        if (gain > least) {
            least = gain;
            chosen = j;
        }
    }
    return chosen;
}

/* Greedily: each is the one that adds most to the best quality so far, summed over the priors. */
static void add_portfolio(const feature_set *set, const prior *priors, size_t prior_count,
                          size_t target, rng *random, shortlist *out) {
    shortlist contenders = {0};
    shortlist_reset(&contenders, out->past, CONTENDERS * prior_count);
    for (size_t p = 0; p < prior_count; p++)
        prior_offer_best(&priors[p], CONTENDERS, &contenders, random);
    size_t count = contenders.count;
    float *quality = rate(set, priors, prior_count, &contenders), covered[SEARCH_MAX_PRIORS] = {0};
    out->failed |= !quality;
    while (quality && !out->failed && out->count < target) {
        size_t chosen = best_addition(quality, count, covered, prior_count, LEAST_GAIN);
        if (chosen == count)
            break;
        for (size_t p = 0; p < prior_count; p++)
            covered[p] = fmaxf(covered[p], quality[p * count + chosen]);
        shortlist_offer(out, shortlist_config(&contenders, chosen), random);
    }
    free(quality);
    shortlist_free(&contenders);
}

static size_t changed_parameter(const value_index *a, const value_index *b) {
    size_t p = 0;
    while (a[p] == b[p])
        p++;
    return p;
}

/* Priors that agree say little about a device that prefers another code path, so each switch's
 * most promising other value gets an early trial. */
static void add_challengers(const feature_set *set, const prior *priors, size_t prior_count,
                            size_t target, rng *random, shortlist *out) {
    const value_index *leader = shortlist_config(out, 0);
    shortlist changed = {0};
    shortlist_reset(&changed, out->past, MAX_PARAMETERS * SWITCH_VALUES);
    shortlist_add_neighbours(&changed, leader, SWITCH_VALUES, random);
    size_t count = changed.count;
    float *quality = rate(set, priors, prior_count, &changed), nothing[SEARCH_MAX_PRIORS] = {0};
    bool challenged[MAX_PARAMETERS] = {false};
    out->failed |= !quality;
    while (quality && !out->failed && out->count < target) {
        size_t chosen = best_addition(quality, count, nothing, prior_count,
                                      LEAST_CHALLENGE * (float)prior_count);
        if (chosen == count)
            break;
        for (size_t p = 0; p < prior_count; p++)
            quality[p * count + chosen] = 0;
        size_t parameter = changed_parameter(leader, shortlist_config(&changed, chosen));
        if (!challenged[parameter])
            shortlist_offer(out, shortlist_config(&changed, chosen), random);
        challenged[parameter] = true;
    }
    free(quality);
    shortlist_free(&changed);
}

bool first_trials_choose(const feature_set *set, const prior *priors, size_t prior_count,
                         const history *past, rng *random, shortlist *out) {
    shortlist_reset(out, past, MOST);
    add_same_device(priors, prior_count, random, out);
    size_t target = out->count + TRANSFERRED_COUNT;
    add_portfolio(set, priors, prior_count, target, random, out);
    if (out->count > 0)
        add_challengers(set, priors, prior_count, target, random, out);
    bool cold = out->count == 0;
    value_index config[MAX_PARAMETERS];
    for (size_t i = 0; cold && out->count < COLD_COUNT && i < (size_t)2 * COLD_COUNT; i++)
        if (draw_round(set, COLD_CHOICES, random, config))
            shortlist_offer(out, config, random);
    return !out->failed;
}
