#include "tuner/search/search.h"

#include "tuner/search/auto_strategy.h"
#include "tuner/search/draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const SEARCH_STRATEGY_NAMES[SEARCH_STRATEGY_COUNT] = {"auto", "random", "exhaustive"};

/* A search has settled when it has gone on without a clear gain for as long as it took to get
 * there, and for a number of trials that grows with the values to choose from. */
enum { WAIT_PER_VALUE = 16, SHORTEST_WAIT = 200, LONGEST_WAIT = 1000 };
static const double CLEAR_GAIN = 0.01;

struct search {
    search_domain domain;
    search_strategy strategy;
    rng random;
    history past;
    draw_cursor cursor;
    auto_strategy *model;  /* NULL unless the strategy is auto */
    const attempt *record; /* the result of the last clear gain */
    size_t record_at;      /* how many results had been told by then */
    size_t answered;       /* results of its own asks */
    bool failed;
    search *preferred; /* among those alone, until it has nothing more to offer; else NULL */
    value_index *preferred_list;
};

static bool allows_preferred(void *context, const value_index *config) {
    const search_domain *whole = context;
    return whole->allows(whole->context, config) && whole->prefers(whole->context, config);
}

static bool start_among_preferred(search *s, const search_params *params) {
    search_domain *whole = &s->domain, part = *whole;
    size_t width = whole->parameter_count;
    if (!whole->prefers || !whole->listed)
        return true;
    if (!(s->preferred_list = calloc(whole->listed_count * width + 1, sizeof(value_index))))
        return false;
    part.listed_count = 0;
    for (size_t i = 0; i < whole->listed_count; i++)
        if (whole->prefers(whole->context, whole->listed + i * width))
            memcpy(s->preferred_list + part.listed_count++ * width, whole->listed + i * width,
                   width * sizeof(value_index));
    part.listed = s->preferred_list;
    part.context = whole;
    part.allows = allows_preferred;
    part.prefers = NULL;
    bool is_a_choice = part.listed_count > 0 && part.listed_count < whole->listed_count;
    return !is_a_choice || (s->preferred = search_create(&part, params));
}

static bool is_preferred(search *s, const value_index *config) {
    return s->preferred && allows_preferred(&s->domain, config);
}

search *search_create(const search_domain *domain, const search_params *params) {
    search *s = malloc(sizeof *s);
    if (!s)
        return NULL;
    *s = (search){.domain = *domain,
                  .strategy = params->strategy,
                  .random = {params->seed},
                  .past = {.domain = &s->domain}};
    if (s->strategy != SEARCH_AUTO)
        return s;
    s->model = auto_strategy_create(&s->past, params, &s->random);
    if (s->model && start_among_preferred(s, params))
        return s;
    search_destroy(s);
    return NULL;
}

void search_destroy(search *s) {
    if (!s)
        return;
    search_destroy(s->preferred);
    free(s->preferred_list);
    auto_strategy_destroy(s->model);
    draw_cursor_free(&s->cursor);
    history_free(&s->past);
    free(s);
}

bool search_failed(const search *s) {
    return s->failed;
}

bool search_is_among_preferred(const search *s) {
    const search *own = s->preferred;
    return own && own->past.count < own->domain.listed_count && !search_converged(own, 0);
}

static choice_result choose(search *s, value_index *config) {
    if (search_is_among_preferred(s))
        return search_ask(s->preferred, config) ? CHOICE_MADE : CHOICE_NO_MEMORY;
    if (s->strategy == SEARCH_EXHAUSTIVE)
        return draw_in_order(&s->cursor, &s->past, config);
    choice_result result = s->model ? auto_strategy_choose(s->model, config) : CHOICE_NONE;
    if (result == CHOICE_NONE)
        result = draw_at_random(&s->cursor, &s->past, &s->random, config);
    return result;
}

static attempt *add_attempt(search *s, const value_index *config) {
    attempt *added = s->failed ? NULL : history_add(&s->past, config);
    s->failed = !added;
    return added;
}

bool search_ask(search *s, value_index *config) {
    choice_result result = s->failed ? CHOICE_NO_MEMORY : choose(s, config);
    s->failed = result == CHOICE_NO_MEMORY;
    attempt *added = result == CHOICE_MADE ? add_attempt(s, config) : NULL;
    if (added)
        added->asked = true;
    return added != NULL;
}

bool search_claim(search *s, const value_index *config) {
    if (is_preferred(s, config))
        search_claim(s->preferred, config);
    return !history_find(&s->past, config) && add_attempt(s, config);
}

void search_tell(search *s, const value_index *config, search_outcome outcome) {
    if (is_preferred(s, config))
        search_tell(s->preferred, config, outcome);
    attempt *tried = history_find(&s->past, config);
    if (!tried)
        tried = add_attempt(s, config);
    if (!tried || s->failed)
        return;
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

static size_t trials_to_wait(const search_domain *domain) {
    size_t trials = 0;
    for (size_t p = 0; p < domain->parameter_count; p++)
        trials += WAIT_PER_VALUE * (domain->parameters[p].value_count - 1);
    if (trials < SHORTEST_WAIT)
        return SHORTEST_WAIT;
    return trials > LONGEST_WAIT ? LONGEST_WAIT : trials;
}

bool search_converged(const search *s, double affordable) {
    if (s->strategy != SEARCH_AUTO || !s->record)
        return false;
    if (s->domain.listed && (double)s->past.count + affordable >= (double)s->domain.listed_count)
        return false;
    /* Stored results arrive in no telling order, and the space may have gained values since. */
    size_t waited = s->past.told_count - s->record_at, enough = trials_to_wait(&s->domain);
    return waited >= enough && (waited >= s->record_at || !s->record->asked) &&
           s->answered >= enough / 4;
}
