#include "tuner/search/guide.h"

#include "base/must.h"
#include "tuner/search/opening.h"
#include "tuner/search/surrogate.h"

#include <stdlib.h>
#include <string.h>

/* Priors lead at first. Later most choices ignore them, so misleading ones cost little. */
enum { WARM_RESULTS = 20, WARM_EVERY = 3 };

struct guide {
    const history *past;
    rng *random;
    feature_set set;
    prior priors[SEARCH_MAX_PRIORS];
    size_t prior_count;
    shortlist opening;
    size_t opened, choices;
    surrogate *cold, *warm; /* without and with the priors */
    arena memory;
};

guide *guide_create(const history *past, const search_params *params, rng *random) {
    guide *g = must(calloc(1, sizeof *g));
    g->past = past;
    g->random = random;
    features_init(&g->set, past->domain, &g->memory);
    for (size_t i = 0; i < params->prior_count && i < SEARCH_MAX_PRIORS; i++)
        g->prior_count +=
            prior_learn(&g->priors[g->prior_count], &params->priors[i], &g->set, &g->memory);
    opening_choose(&g->set, g->priors, g->prior_count, past, random, &g->opening);
    g->cold = surrogate_create(past, &g->set, NULL, 0, random);
    if (g->prior_count)
        g->warm = surrogate_create(past, &g->set, g->priors, g->prior_count, random);
    return g;
}

void guide_destroy(guide *g) {
    if (!g)
        return;
    surrogate_destroy(g->cold);
    surrogate_destroy(g->warm);
    shortlist_free(&g->opening);
    for (size_t i = 0; i < g->prior_count; i++)
        prior_free(&g->priors[i]);
    arena_free(&g->memory);
    free(g);
}

bool guide_choose(guide *g, value_index *config) {
    while (g->opened < g->opening.count) {
        memcpy(config, shortlist_config(&g->opening, g->opened++), config_bytes(g->past->domain));
        if (!history_find(g->past, config))
            return true;
    }
    if (g->set.count == 0)
        return false;
    bool warm = g->warm && (g->past->told_count < WARM_RESULTS || ++g->choices % WARM_EVERY == 0);
    return surrogate_choose(warm ? g->warm : g->cold, config);
}
