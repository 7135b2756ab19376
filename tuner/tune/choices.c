#include "tuner/tune/choices.h"

#include "tuner/plan/recipe.h"

#include <string.h>

void choices_repeat(choices *c, const value_index *config) {
    turn *t = c->turn;
    void *queue = turn_check(t, arena_grow(&t->memory, c->queue, c->queued, sizeof *c->queue));
    if (!queue)
        return;
    c->queue = queue;
    config_copy(t->space, c->queue[c->queued++], config);
}

static void claim(choices *c, const value_index *config) {
    if (turn_allows(c->turn, config) && search_claim(c->turn->opened.search, config))
        choices_repeat(c, config);
}

/* A preset that is shaped for another kind of device can wait, unless trials are counted out. */
static void claim_presets(choices *c) {
    const turn *t = c->turn;
    c->has_postponed_presets =
        t->settings->trial_limit == SIZE_MAX && search_is_among_preferred(t->opened.search);
    for (const preset *own = t->space->presets; own < t->space->presets + t->space->preset_count;
         own++)
        if (!c->has_postponed_presets || problem_prefers(&t->goal->problem, own->config))
            claim(c, own->config);
}

void choices_init(choices *c, turn *t) {
    const trial_table *table = &t->trials;
    *c = (choices){.turn = t};
    for (size_t i = 0; i < table->count; i++) {
        const trial *own = table->items[i];
        if (own->in_doubt || !turn_allows(t, own->config))
            continue;
        search_tell(t->opened.search, own->config,
                    (search_outcome){own->row.time_ms, own->row.compile_ms});
        c->known++;
    }
    claim(c, t->opened.default_config);
    for (size_t i = 0; i < t->opened.earlier_count; i++)
        claim(c, t->opened.earlier[i]);
    claim_presets(c);
    for (size_t i = 0; i < table->count; i++)
        if (table->items[i]->in_doubt)
            claim(c, table->items[i]->config);
}

void choices_replace_default(choices *c, int64_t thread_limit) {
    turn *t = c->turn;
    problem limited = t->goal->problem;
    value_index config[MAX_PARAMETERS];
    kerf_error ignored;
    problem_limit_threads(&limited, thread_limit);
    if (!recipe_default(&limited, config, &ignored))
        return;
    config_copy(t->space, t->opened.default_config, config);
    size_t end = c->queued;
    claim(c, config);
    if (c->queued == end)
        return;
    c->new_trials--; /* it takes the other's place among them */
    memmove(c->queue + c->taken + 1, c->queue + c->taken, (end - c->taken) * sizeof *c->queue);
    config_copy(t->space, c->queue[c->taken], config);
}

bool choices_are_at_limit(const choices *c) {
    return c->new_trials >= c->turn->settings->trial_limit;
}

bool choices_have_queue(const choices *c) {
    return c->taken < c->queued;
}

bool choices_next(choices *c, value_index *config) {
    turn *t = c->turn;
    if (choices_are_at_limit(c))
        return false;
    if (c->has_postponed_presets && !search_is_among_preferred(t->opened.search))
        claim_presets(c);
    if (choices_have_queue(c)) {
        config_copy(t->space, config, c->queue[c->taken++]);
        const trial *known = trials_find(&t->trials, config);
        c->new_trials += !known || !known->counted;
        return true;
    }
    bool asked = search_ask(t->opened.search, config);
    if (search_failed(t->opened.search))
        turn_check(t, NULL);
    c->new_trials += asked;
    return asked;
}

void choices_add_random(choices *c, size_t count) {
    const turn *t = c->turn;
    const search_domain *domain = t->opened.domain;
    rng random = {t->settings->seed + t->trials.count};
    value_index config[MAX_PARAMETERS];
    size_t wanted = c->queued + count;
    for (size_t attempt = 0; c->queued < wanted && attempt < 8 * count; attempt++) {
        if (!domain->sample(domain->context, &random, config))
            return;
        claim(c, config);
    }
}
