#include "tuner/search/search.h"

#include "base/must.h"
#include "tuner/search/draw.h"
#include "tuner/search/guide.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const SEARCH_STRATEGY_NAMES[SEARCH_STRATEGY_COUNT] = {"auto", "random", "exhaustive"};

/* A search has settled when it has gone on without a clear gain for as long as it took to get
 * there, and for a number of trials that grows with the values to choose from. */
enum { PATIENCE_PER_VALUE = 16, LEAST_PATIENCE = 200, MOST_PATIENCE = 1000 };
static const double CLEAR_GAIN = 0.01;

struct search {
    search_domain domain;
    search_strategy strategy;
    rng random;
    history past;
    draw_cursor cursor;
    guide *guide;          /* NULL unless the strategy is auto */
    const attempt *record; /* the result of the last clear gain */
    size_t record_at;      /* how many results had been told by then */
    size_t answered;       /* results of its own asks */
};

search *search_create(const search_domain *domain, const search_params *params) {
    search *s = must(malloc(sizeof *s));
    *s = (search){.domain = *domain,
                  .strategy = params->strategy,
                  .random = {params->seed},
                  .past = {.domain = &s->domain}};
    if (s->strategy == SEARCH_AUTO)
        s->guide = guide_create(&s->past, params, &s->random);
    return s;
}

void search_destroy(search *s) {
    if (!s)
        return;
    guide_destroy(s->guide);
    draw_cursor_free(&s->cursor);
    history_free(&s->past);
    free(s);
}

static bool choose(search *s, value_index *config) {
    if (s->strategy == SEARCH_EXHAUSTIVE)
        return draw_in_order(&s->cursor, &s->past, config);
    return (s->guide && guide_choose(s->guide, config)) ||
           draw_at_random(&s->cursor, &s->past, &s->random, config);
}

bool search_ask(search *s, value_index *config) {
    if (!choose(s, config))
        return false;
    history_add(&s->past, config)->asked = true;
    return true;
}

bool search_claim(search *s, const value_index *config) {
    return !history_find(&s->past, config) && history_add(&s->past, config);
}

void search_tell(search *s, const value_index *config, search_outcome outcome) {
    attempt *tried = history_find(&s->past, config);
    if (!tried)
        tried = history_add(&s->past, config);
    s->past.told_count += !tried->told;
    s->answered += !tried->told && tried->asked;
    tried->told = true;
    tried->outcome = outcome;
    double record = s->record ? s->record->outcome.time : NAN;
    if (!isnan(outcome.time) && !(outcome.time >= record * (1 - CLEAR_GAIN))) {
        s->record = tried;
        s->record_at = s->past.told_count;
    }
}

static size_t patience_for(const search_domain *domain) {
    size_t patience = 0;
    for (size_t p = 0; p < domain->parameter_count; p++)
        patience += PATIENCE_PER_VALUE * (domain->parameters[p].value_count - 1);
    return patience < LEAST_PATIENCE  ? LEAST_PATIENCE
           : patience > MOST_PATIENCE ? MOST_PATIENCE
                                      : patience;
}

bool search_converged(const search *s, double affordable) {
    if (s->strategy != SEARCH_AUTO || !s->record)
        return false;
    if (s->domain.listed && (double)s->past.count + affordable >= (double)s->domain.listed_count)
        return false;
    /* Stored results arrive in no telling order, and the space may have gained values since. */
    size_t waited = s->past.told_count - s->record_at, patience = patience_for(&s->domain);
    return waited >= patience && (waited >= s->record_at || !s->record->asked) &&
           s->answered >= patience / 4;
}
