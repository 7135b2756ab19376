#include "tuner/search/auto_strategy.h"

#include "tuner/search/first_trials.h"
#include "tuner/search/surrogate.h"

#include <stdlib.h>
#include <string.h>

/* Priors lead at first. Later most choices ignore them, so misleading ones cost little. */
enum { WARM_RESULTS = 20, WARM_EVERY = 3 };

struct auto_strategy {
    const history *past;
    rng *random;
    feature_set set;
    prior priors[SEARCH_MAX_PRIORS];
    size_t prior_count;
    shortlist first_trials;
    size_t first_trials_used, choices;
    surrogate *cold, *warm; /* without and with the priors */
    arena memory;
};

static bool learn_priors(auto_strategy *a, const search_params *params) {
    for (size_t i = 0; i < params->prior_count && i < SEARCH_MAX_PRIORS; i++) {
        prior *next = &a->priors[a->prior_count];
        if (!prior_learn(next, &params->priors[i], &a->set, &a->memory)) {
            prior_free(next);
            return false;
        }
        a->prior_count += prior_is_useful(next);
    }
    return true;
}

static bool start(auto_strategy *a, const search_params *params) {
    if (!features_init(&a->set, a->past->domain, &a->memory) || !learn_priors(a, params) ||
        !first_trials_choose(&a->set, a->priors, a->prior_count, a->past, a->random,
                             &a->first_trials))
        return false;
    a->cold = surrogate_create(a->past, &a->set, NULL, 0, a->random);
    if (a->prior_count)
        a->warm = surrogate_create(a->past, &a->set, a->priors, a->prior_count, a->random);
    return a->cold && (a->warm || !a->prior_count);
}

auto_strategy *auto_strategy_create(const history *past, const search_params *params, rng *random) {
    auto_strategy *a = calloc(1, sizeof *a);
    if (!a)
        return NULL;
    a->past = past;
    a->random = random;
    if (start(a, params))
        return a;
    auto_strategy_destroy(a);
    return NULL;
}

void auto_strategy_destroy(auto_strategy *a) {
    if (!a)
        return;
    surrogate_destroy(a->cold);
    surrogate_destroy(a->warm);
    shortlist_free(&a->first_trials);
    for (size_t i = 0; i < a->prior_count; i++)
        prior_free(&a->priors[i]);
    arena_free(&a->memory);
    free(a);
}

choice_result auto_strategy_choose(auto_strategy *a, value_index *config) {
    while (a->first_trials_used < a->first_trials.count) {
        memcpy(config, shortlist_config(&a->first_trials, a->first_trials_used++),
               config_bytes(a->past->domain));
        if (!history_find(a->past, config))
            return CHOICE_MADE;
    }
    if (a->set.count == 0)
        return CHOICE_NONE;
    bool warm = a->warm && (a->past->told_count < WARM_RESULTS || ++a->choices % WARM_EVERY == 0);
    return surrogate_choose(warm ? a->warm : a->cold, config);
}
