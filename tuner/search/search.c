#include "tuner/search/search.h"

#include "base/must.h"
#include "tuner/search/draw.h"

#include <stdlib.h>
#include <string.h>

const char *const SEARCH_STRATEGY_NAMES[SEARCH_STRATEGY_COUNT] = {"auto", "random", "exhaustive"};

/* A search has settled when it has gone on without a clear gain for as long as it took to get
 * there, and for at least this many trials. */
enum { LEAST_PATIENCE = 300 };
static const double CLEAR_GAIN = 0.01;

struct search {
    search_domain domain;
    search_strategy strategy;
    rng random;
    history past;
    draw_cursor cursor;
    const attempt *record; /* the result of the last clear gain */
    size_t record_at;      /* how many results had been told by then */
};

search *search_create(const search_domain *domain, const search_params *params) {
    search *s = must(malloc(sizeof *s));
    *s = (search){.domain = *domain,
                  .strategy = params->strategy,
                  .random = {params->seed},
                  .past = {.domain = &s->domain}};
    return s;
}

void search_destroy(search *s) {
    if (!s)
        return;
    draw_cursor_free(&s->cursor);
    history_free(&s->past);
    free(s);
}

static bool near_record(search *s, value_index *config) {
    for (int i = 0; s->record && s->domain.parameter_count && i < 16; i++) {
        memcpy(config, s->record->config, config_bytes(&s->domain));
        size_t p = rng_below(&s->random, s->domain.parameter_count);
        config[p] = (value_index)rng_below(&s->random, s->domain.parameters[p].value_count);
        if (!history_find(&s->past, config) && s->domain.allows(s->domain.context, config))
            return true;
    }
    return false;
}

static bool choose(search *s, value_index *config) {
    if (s->strategy == SEARCH_EXHAUSTIVE)
        return draw_in_order(&s->cursor, &s->past, config);
    return (s->strategy == SEARCH_AUTO && s->past.count % 2 && near_record(s, config)) ||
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
    tried->told = true;
    tried->outcome = outcome;
    double record = s->record ? time_or_infinity(s->record->outcome.time) : INFINITY;
    if (outcome.time < record * (1 - CLEAR_GAIN)) {
        s->record = tried;
        s->record_at = s->past.told_count;
    }
}

bool search_converged(const search *s, double affordable) {
    if (s->strategy != SEARCH_AUTO || !s->record)
        return false;
    if (s->domain.listed && (double)s->past.count + affordable >= (double)s->domain.listed_count)
        return false;
    size_t waited = s->past.told_count - s->record_at;
    return waited >= LEAST_PATIENCE && waited >= s->record_at;
}
