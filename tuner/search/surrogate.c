#include "tuner/search/surrogate.h"

#include "tuner/search/fit.h"
#include "tuner/search/rank.h"
#include "tuner/search/training_set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_ROUND = MAX_OBSERVED - TRAINING_MOST_TOLD - TRAINING_MOST_PENDING,
    CANDIDATES = 2048,
    MOST_POINTS = MAX_OBSERVED + CANDIDATES,
    SURVIVORS = 128,
    LEADERS = 4, /* whose neighbours are all candidates */
    FIT_STEPS = 3,
    NICHES_FROM = 100, /* results */
    NICHE_CHOICES = 4,
    NICHE_EVERY = 3
};

/* Ranks hide how far ahead an unseen region may be, so without priors doubt counts for more. */
static const float COLD_DOUBT = 1.3f;
/* A compile counts as slow beyond this many times the usual one, or the leader's if longer. */
static const float SLOW_COMPILE = 1.5f;
/* A trial that needs no compile goes before one that promises up to this many times as much. */
static const float WORTH_OF_NO_COMPILE = 4;
/* The quality that scores 0, and that of a failure, which says little about speed nearby. */
static const float GOOD_QUALITY = 0.9f, FAILED_QUALITY = 0.3f;
static const float TAKEN = -1; /* the merit of a candidate that has been tried */

struct surrogate {
    const history *past;
    const prior *priors;
    size_t prior_count;
    rng *random;
    feature_set usual, fitted;
    fit factors;

    /* The round. Its points are the training set's attempts, then the candidates. */
    shortlist candidates;
    size_t first_candidate, choices_left, choices;
    const value_index *configs[MOST_POINTS];
    points all;
    regression process;
    float means[MOST_POINTS], costs[MOST_POINTS], merits[MOST_POINTS];
};

surrogate *surrogate_create(const history *past, const feature_set *set, const prior *priors,
                            size_t prior_count, rng *random) {
    surrogate *m = calloc(1, sizeof *m);
    if (!m)
        return NULL;
    m->past = past;
    m->priors = priors;
    m->prior_count = prior_count;
    m->random = random;
    m->usual = *set;
    features_add_priors(&m->usual, prior_count);
    return m;
}

void surrogate_destroy(surrogate *m) {
    if (!m)
        return;
    shortlist_free(&m->candidates);
    regression_free(&m->process);
    free(m->all.columns);
    free(m);
}

/* The last round's most promising candidates. They point into its shortlist. */
static size_t find_survivors(const surrogate *m, const value_index **out) {
    size_t count = m->candidates.count;
    ranked order[CANDIDATES];
    for (size_t i = 0; i < count; i++)
        order[i] = (ranked){-m->merits[m->first_candidate + i], i};
    rank_sort(order, count);
    count = count < SURVIVORS ? count : SURVIVORS;
    for (size_t i = 0; i < count; i++)
        out[i] = shortlist_config(&m->candidates, order[i].index);
    return count;
}

static bool gather_candidates(surrogate *m, size_t told_count) {
    const value_index *survivors[SURVIVORS];
    size_t survivor_count = find_survivors(m, survivors);
    size_t size = CANDIDATES;
    shortlist next = {0};
    shortlist_reset(&next, m->past, size);
    for (size_t i = 0; i < survivor_count; i++)
        shortlist_offer(&next, survivors[i], m->random);
    for (size_t i = 0; i < told_count && i < LEADERS && next.count < size / 4; i++)
        shortlist_add_neighbours(&next, m->configs[i], MAX_VALUES, m->random);
    for (size_t p = 0; p < m->prior_count; p++)
        prior_offer_best(&m->priors[p], size / 8 / m->prior_count, &next, m->random);
    shortlist_add_mutants(&next, size / 2, m->configs, told_count, m->random);
    shortlist_add_mutants(&next, size * 2 / 3, survivors, survivor_count, m->random);
    shortlist_add_random(&next, &m->usual, m->random);
    shortlist_free(&m->candidates);
    m->candidates = next;
    return !next.failed;
}

static bool place_points(const surrogate *m, const value_index *const *configs, size_t count,
                         points *out) {
    if (!points_reset(out, &m->usual, count))
        return false;
    for (size_t i = 0; i < count; i++)
        points_add(out, &m->usual, configs[i]);
    for (size_t p = 0; p < m->prior_count; p++) {
        float *column = points_column(out, m->usual.first_prior + p);
        prior_qualities(&m->priors[p], out, configs, column);
        for (size_t i = 0; i < count; i++)
            column[i] -= GOOD_QUALITY;
    }
    return true;
}

/* NaN for those not yet told. Ranks suit a search that knows nothing; with priors, the ratios of a
 * few times tell which of them is alike. */
static void score_attempts(const surrogate *m, const attempt *const *attempts, size_t count,
                           float *scores) {
    ranked order[MAX_OBSERVED];
    size_t told = 0;
    for (size_t i = 0; i < count; i++) {
        scores[i] = NAN;
        if (attempts[i]->told)
            order[told++] = (ranked){attempts[i]->outcome.time, i};
    }
    rank_sort(order, told);
    if (!m->prior_count)
        rank_scores(order, told, scores);
    for (size_t i = 0; m->prior_count && i < told; i++) {
        float quality = (float)(order[0].key / order[i].key);
        scores[order[i].index] =
            QUALITY_SCALE * ((isfinite(quality) ? quality : FAILED_QUALITY) - GOOD_QUALITY);
    }
}

static bool refit(surrogate *m, const attempt *const *attempts, size_t told_count) {
    float scores[MAX_OBSERVED];
    points told = {0};
    score_attempts(m, attempts, told_count, scores);
    bool ok = place_points(m, m->configs, told_count, &told) &&
              fit_improve(&m->factors, &m->usual, &told, scores, FIT_STEPS, &m->fitted);
    free(told.columns);
    return ok;
}

static bool start_round(surrogate *m) {
    training_set training;
    if (!training_set_choose(m->past, m->random, &training))
        return false;
    size_t count = training.count;
    for (size_t i = 0; i < count; i++)
        m->configs[i] = training.attempts[i]->config;
    if (!refit(m, training.attempts, training.told_count) ||
        !gather_candidates(m, training.told_count))
        return false;
    m->first_candidate = count;
    for (size_t i = 0; i < m->candidates.count; i++)
        m->configs[count + i] = shortlist_config(&m->candidates, i);
    size_t length = 2 + m->past->count / 10;
    m->choices_left = length < LONGEST_ROUND ? length : LONGEST_ROUND;
    memset(m->merits, 0, sizeof m->merits);
    return place_points(m, m->configs, count + m->candidates.count, &m->all) &&
           regression_reset(&m->process, &m->fitted, &m->all, count, count + m->choices_left);
}

/* Sets `costs` to the logarithm of each point's compile time over an acceptable one. */
static void predict_costs(surrogate *m, const attempt *const *attempts, const float *scores) {
    size_t count = m->process.observed_count, known = 0;
    float logs[MAX_OBSERVED], surprises[MAX_OBSERVED], sum = 0, best = -INFINITY, of_best = 0;
    for (size_t i = 0; i < count; i++) {
        double ms = attempts[i]->outcome.compile_ms;
        logs[i] = ms > 1 ? logf((float)ms) : NAN;
        if (isnan(logs[i]))
            continue;
        known++;
        sum += logs[i];
        if (scores[i] > best) {
            best = scores[i];
            of_best = logs[i];
        }
    }
    float typical = known ? sum / (float)known : 0;
    float acceptable = fmaxf(typical, of_best) + logf(SLOW_COMPILE);
    for (size_t i = 0; i < count; i++)
        logs[i] -= typical;
    regression_surprises(&m->process, NULL, logs, surprises);
    regression_means(&m->process, NULL, surprises, m->costs);
    for (size_t j = 0; j < m->all.count; j++)
        m->costs[j] += typical - acceptable;
}

/* Sets `means` and `costs`, and returns the deviation of the scores that the model implies. */
static float predict(surrogate *m) {
    const regression *g = &m->process;
    const attempt *attempts[MAX_OBSERVED];
    float scores[MAX_OBSERVED], surprises[MAX_OBSERVED];
    for (size_t i = 0; i < g->observed_count; i++)
        attempts[i] = history_find(m->past, m->configs[g->observed[i]]);
    score_attempts(m, attempts, g->observed_count, scores);
    regression_surprises(g, g->expected, scores, surprises);
    regression_means(g, g->expected, surprises, m->means);
    predict_costs(m, attempts, scores);
    float squares = 4, told = 4; /* as if a few results had already shown a deviation of 1 */
    for (size_t i = 0; i < g->observed_count; i++) {
        squares += surprises[i] * surprises[i];
        told += attempts[i]->told ? 1 : 0;
    }
    return (m->prior_count ? 1 : COLD_DOUBT) * sqrtf(squares / told);
}

static float expected_improvement(float gain, float deviation) {
    float z = gain / deviation;
    if (z < -3) /* a cheap tail that meets the curve, keeps the order and never reaches 0 */
        return deviation * 0.031f / (z * z * z * z);
    return gain * (float)share_above(-z) + deviation * 0.3989423f * expf(-0.5f * z * z);
}

/* Candidates that share one value of one parameter; all of them where `value` is NO_VALUE. */
typedef struct niche {
    size_t parameter;
    value_index value;
} niche;

static bool is_in(const surrogate *m, niche where, size_t point) {
    return where.value == NO_VALUE || m->configs[point][where.parameter] == where.value;
}

/* The point with the most expected improvement on the niche's record for its compile time; or
 * all.count. */
static size_t best_candidate(surrogate *m, niche where, float scale) {
    const regression *g = &m->process;
    float record = -INFINITY, most = -1;
    for (size_t i = 0; i < g->observed_count; i++)
        if (is_in(m, where, g->observed[i]))
            record = fmaxf(record, m->means[g->observed[i]]);
    record = isfinite(record) ? record : 0;
    size_t best = m->all.count;
    for (size_t j = m->first_candidate; j < m->all.count; j++) {
        if (m->merits[j] == TAKEN || !is_in(m, where, j))
            continue;
        float deviation = scale * sqrtf(fmaxf(g->variance[j], 1e-6f));
        float merit = expected_improvement(m->means[j] - record, deviation);
        if (history_has_program(m->past, m->configs[j]))
            merit *= WORTH_OF_NO_COMPILE;
        else if (m->costs[j] > 0)
            merit *= expf(-m->costs[j]);
        if (where.value == NO_VALUE)
            m->merits[j] = merit;
        if (merit > most && history_find(m->past, m->configs[j])) {
            m->merits[j] = TAKEN;
        } else if (merit > most) {
            most = merit;
            best = j;
        }
    }
    return best;
}

/* A long run also improves on the best with some neglected value. That checks a model that is sure
 * too soon, and finds another algorithm that wins only once its own parameters are right. */
static niche choose_niche(surrogate *m) {
    niche chosen = {.value = NO_VALUE};
    if (m->past->told_count < NICHES_FROM || ++m->choices % NICHE_EVERY)
        return chosen;
    size_t fewest = SIZE_MAX;
    for (int i = 0; i < NICHE_CHOICES; i++) {
        size_t p = m->usual.features[rng_below(m->random, m->usual.first_prior)].group, members = 0;
        niche drawn = {
            p, (value_index)rng_below(m->random, m->past->domain->parameters[p].value_count)};
        for (size_t j = 0; j < m->process.observed_count; j++)
            members += is_in(m, drawn, m->process.observed[j]);
        if (members < fewest) {
            fewest = members;
            chosen = drawn;
        }
    }
    return chosen;
}

choice_result surrogate_choose(surrogate *m, value_index *config) {
    if (m->choices_left == 0 && !start_round(m))
        return CHOICE_NO_MEMORY;
    m->choices_left--;
    float scale = predict(m);
    size_t best = best_candidate(m, choose_niche(m), scale);
    if (best == m->all.count)
        best = best_candidate(m, (niche){.value = NO_VALUE}, scale);
    if (best == m->all.count)
        return CHOICE_NONE;
    m->merits[best] = TAKEN;
    regression_observe(&m->process, best);
    memcpy(config, m->configs[best], config_bytes(m->past->domain));
    return CHOICE_MADE;
}
