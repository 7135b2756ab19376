#include "tuner/search/training_set.h"

#include "tuner/search/rank.h"

/* The size of the choice once each kind is in it. */
enum { WITH_BEST = 48, WITH_BEST_PER_VALUE = 96, WITH_LATEST = 152 };

typedef struct choice {
    const history *past;
    ranked *order; /* of the told attempts */
    bool *chosen;  /* by attempt */
    size_t count;
    arena memory;
} choice;

static void choose(choice *c, size_t index) {
    if (c->past->attempts[index]->told && !c->chosen[index]) {
        c->chosen[index] = true;
        c->count++;
    }
}

static bool choose_best_per_value(choice *c, size_t target) {
    const search_domain *domain = c->past->domain;
    bool *met[MAX_PARAMETERS];
    for (size_t p = 0; p < domain->parameter_count; p++) {
        met[p] = arena_array(&c->memory, domain->parameters[p].value_count, sizeof(bool));
        if (!met[p])
            return false;
    }
    for (size_t i = 0; i < c->past->told_count && c->count < target; i++) {
        const value_index *config = c->past->attempts[c->order[i].index]->config;
        for (size_t p = 0; p < domain->parameter_count; p++)
            if (!met[p][config[p]]) {
                met[p][config[p]] = true;
                choose(c, c->order[i].index);
            }
    }
    return true;
}

static bool choose_told(choice *c, rng *random) {
    const history *past = c->past;
    bool all = past->told_count <= TRAINING_MOST_TOLD;
    for (size_t i = 0; i < (all ? past->told_count : WITH_BEST); i++)
        choose(c, c->order[i].index);
    if (all)
        return true;
    if (!choose_best_per_value(c, WITH_BEST_PER_VALUE))
        return false;
    for (size_t i = past->count; c->count < WITH_LATEST;)
        choose(c, --i);
    while (c->count < TRAINING_MOST_TOLD)
        choose(c, rng_below(random, past->count));
    return true;
}

static bool choose_all(choice *c, rng *random, training_set *out) {
    const history *past = c->past;
    for (size_t i = 0, told = 0; i < past->count; i++)
        if (past->attempts[i]->told)
            c->order[told++] = (ranked){past->attempts[i]->outcome.time, i};
    rank_sort(c->order, past->told_count);
    if (!choose_told(c, random))
        return false;
    out->count = 0;
    for (size_t i = 0; i < past->told_count; i++)
        if (c->chosen[c->order[i].index])
            out->attempts[out->count++] = past->attempts[c->order[i].index];
    out->told_count = out->count;
    for (size_t i = past->count; i-- > 0 && out->count < out->told_count + TRAINING_MOST_PENDING;)
        if (!past->attempts[i]->told)
            out->attempts[out->count++] = past->attempts[i];
    return true;
}

bool training_set_choose(const history *past, rng *random, training_set *out) {
    choice c = {.past = past};
    c.order = arena_array(&c.memory, past->count, sizeof *c.order);
    c.chosen = arena_array(&c.memory, past->count, sizeof *c.chosen);
    bool ok = c.order && c.chosen && choose_all(&c, random, out);
    arena_free(&c.memory);
    return ok;
}
