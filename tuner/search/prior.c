#include "tuner/search/prior.h"

#include "tuner/search/fit.h"
#include "tuner/search/rank.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BEST = 128, PREDICTED_AT_ONCE = 256, FIT_STEPS = 6 };

/* Normal scores run from about -4 to 4. */
static const float SCORE_RANGE = 8;
/* A search dwells where it is fast, so what it never came near is probably below its average. */
static const float UNSEEN_SCORE = -0.5f;

/* A third of the size of a map's entry and item, as there may be millions. */
typedef struct prior_entry {
    uint32_t check; /* 0 while free */
    float score;
} prior_entry;

/* The entry of the parameters that it knows, or the free one where that would go. */
static prior_entry *entry_of(const prior *known, const value_index *config, uint32_t *check) {
    const search_domain *domain = known->set.domain;
    value_index seen[MAX_PARAMETERS];
    for (size_t p = 0; p < domain->parameter_count; p++)
        seen[p] = known->knows[p] ? config[p] : 0;
    uint64_t hash = domain_hash(domain, seen);
    *check = (uint32_t)(hash >> 32) | 1;
    size_t at = hash & known->entry_mask;
    while (known->entries[at].check && known->entries[at].check != *check)
        at = (at + 1) & known->entry_mask;
    return &known->entries[at];
}

static const value_index *config_of(const search_prior *given, const prior *known, ranked item) {
    return given->configs + item.index * known->set.domain->parameter_count;
}

static bool find_known_parameters(prior *out, const search_prior *given) {
    const search_domain *domain = out->set.domain;
    bool any = false;
    for (size_t p = 0; p < domain->parameter_count; p++) {
        for (size_t i = 0;
             !out->knows[p] && domain->parameters[p].value_count > 1 && i < given->count; i++)
            out->knows[p] = given->configs[i * domain->parameter_count + p] != NO_VALUE;
        any |= out->knows[p];
    }
    for (feature *f = out->set.features; f < out->set.features + out->set.count; f++) {
        f->slope = f->slope_variance = 0;
        f->decay = out->knows[f->group] ? f->decay : 0;
    }
    return any;
}

static bool make_entries(prior *out, size_t count, arena *memory) {
    size_t size = 2;
    while (2 * size < 3 * count)
        size *= 2;
    out->entries = arena_array(memory, size, sizeof *out->entries);
    out->entry_mask = size - 1;
    return out->entries != NULL;
}

/* Keeps the best of each configuration's repeats in `order`, scores them and returns how many. */
static size_t score_entries(prior *out, const search_prior *given, ranked *order, float *scores) {
    size_t count = 0;
    uint32_t check;
    for (size_t i = 0; i < given->count; i++) {
        prior_entry *entry = entry_of(out, config_of(given, out, order[i]), &check);
        if (!entry->check)
            order[count++] = order[i];
        entry->check = check;
    }
    rank_scores(order, count, scores);
    for (size_t i = 0; i < count; i++)
        entry_of(out, config_of(given, out, order[i]), &check)->score = scores[order[i].index];
    return count;
}

static bool keep_best(prior *out, const search_prior *given, const ranked *order, size_t count,
                      arena *memory) {
    const search_domain *domain = out->set.domain;
    value_index *best = arena_array(memory, MOST_BEST, config_bytes(domain));
    if (!best)
        return false;
    out->best = best;
    for (size_t i = 0; i < count && i < MOST_BEST && !isnan(order[i].key); i++, out->best_count++)
        memcpy(best + i * domain->parameter_count, config_of(given, out, order[i]),
               config_bytes(domain));
    for (size_t i = 0; i < PRIOR_QUANTILES; i++) {
        double score = SCORE_RANGE * ((double)i / (PRIOR_QUANTILES - 1) - 0.5);
        double quality = order[0].key / order[(size_t)(share_above(score) * (double)count)].key;
        out->quality[i] = isfinite(quality) ? (float)quality : 0;
    }
    return true;
}

/* Fits a sample that thins out from the best to the worst. */
static bool model_sample(prior *out, const search_prior *given, const ranked *order, size_t count,
                         const float *scores) {
    size_t size = count < PRIOR_MODELLED ? count : PRIOR_MODELLED;
    float results[PRIOR_MODELLED];
    if (!points_reset(&out->modelled, &out->set, size))
        return false;
    for (size_t i = 0; i < size; i++) {
        double along = (double)i / (double)size;
        ranked item = order[i + (size_t)(along * along * (double)(count - size))];
        points_add(&out->modelled, &out->set, config_of(given, out, item));
        results[i] = scores[item.index] - UNSEEN_SCORE;
    }
    feature_set usual = out->set;
    regression g = {0};
    if (!fit_improve(&(fit){0}, &usual, &out->modelled, results, FIT_STEPS, &out->set) ||
        !regression_reset(&g, &out->set, &out->modelled, size, size))
        return false;
    regression_surprises(&g, NULL, results, out->weights);
    regression_weights(&g, out->weights);
    regression_free(&g);
    return true;
}

static bool learn_ranks(prior *out, const search_prior *given, ranked *order, float *scores,
                        arena *memory) {
    for (size_t i = 0; i < given->count; i++)
        order[i] = (ranked){given->times[i], i};
    rank_sort(order, given->count);
    if (isnan(order[0].key)) /* every one failed */
        return true;
    if (!make_entries(out, given->count, memory))
        return false;
    size_t count = score_entries(out, given, order, scores);
    return keep_best(out, given, order, count, memory) &&
           model_sample(out, given, order, count, scores);
}

bool prior_learn(prior *out, const search_prior *given, const feature_set *usual, arena *memory) {
    *out = (prior){.same_device = given->same_device, .set = *usual};
    if (given->count == 0 || !find_known_parameters(out, given))
        return true;
    ranked *order = calloc(given->count, sizeof *order);
    float *scores = calloc(given->count, sizeof *scores);
    bool ok = order && scores && learn_ranks(out, given, order, scores, memory);
    free(order);
    free(scores);
    return ok;
}

void prior_free(prior *known) {
    free(known->modelled.columns);
}

static void predict(const prior *known, const points *all, size_t from, size_t to, float *scores) {
    float row[PREDICTED_AT_ONCE];
    for (size_t j = from; j < to; j++)
        scores[j] = UNSEEN_SCORE;
    for (size_t i = 0; i < known->modelled.count; i++) {
        covariance_decaying(&known->set, &known->modelled, i, all, from, to, row);
        covariance_add_lines(&known->set, &known->modelled, i, all, from, to, row);
        for (size_t j = from; j < to; j++)
            scores[j] += known->weights[i] * row[j - from];
    }
}

static float quality_of(const prior *known, float score) {
    float along = fminf(fmaxf(score / SCORE_RANGE + 0.5f, 0), 1);
    return known->quality[lroundf(along * (PRIOR_QUANTILES - 1))];
}

void prior_qualities(const prior *known, const points *all, const value_index *const *configs,
                     float *out) {
    for (size_t from = 0; from < all->count; from += PREDICTED_AT_ONCE) {
        size_t to = from + PREDICTED_AT_ONCE < all->count ? from + PREDICTED_AT_ONCE : all->count;
        bool predicted = false;
        for (size_t j = from; j < to; j++) {
            uint32_t check;
            const prior_entry *entry = entry_of(known, configs[j], &check);
            if (!entry->check && !predicted) {
                predict(known, all, j, to, out);
                predicted = true;
            }
            out[j] = quality_of(known, entry->check ? entry->score : out[j]);
        }
    }
}

void prior_offer_best(const prior *known, size_t count, shortlist *candidates, rng *random) {
    for (size_t i = 0; i < count && i < known->best_count; i++)
        shortlist_offer(candidates, known->best + i * known->set.domain->parameter_count, random);
}
