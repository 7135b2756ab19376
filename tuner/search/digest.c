#include "tuner/search/digest.h"

#include "base/must.h"
#include "tuner/search/rank.h"

#include <stdlib.h>

/* The size of the choice once each kind is in it. */
enum { WITH_BEST = 48, WITH_CHAMPIONS = 96, WITH_LATEST = 152 };

typedef struct choice {
    const history *past;
    ranked *order; /* of the told attempts */
    bool *chosen;  /* by attempt */
    size_t count;
} choice;

static void choose(choice *c, size_t index) {
    if (c->past->attempts[index]->told && !c->chosen[index]) {
        c->chosen[index] = true;
        c->count++;
    }
}

static void choose_champions(choice *c, size_t target) {
    const search_domain *domain = c->past->domain;
    bool *met[MAX_PARAMETERS];
    arena memory = {0};
    for (size_t p = 0; p < domain->parameter_count; p++)
        met[p] = must(arena_array(&memory, domain->parameters[p].value_count, sizeof(bool)));
    for (size_t i = 0; i < c->past->told_count && c->count < target; i++) {
        const value_index *config = c->past->attempts[c->order[i].index]->config;
        for (size_t p = 0; p < domain->parameter_count; p++)
            if (!met[p][config[p]]) {
                met[p][config[p]] = true;
                choose(c, c->order[i].index);
            }
    }
    arena_free(&memory);
}

static void choose_told(choice *c, rng *random) {
    const history *past = c->past;
    bool all = past->told_count <= DIGEST_MOST_TOLD;
    for (size_t i = 0; i < (all ? past->told_count : WITH_BEST); i++)
        choose(c, c->order[i].index);
    if (all)
        return;
    choose_champions(c, WITH_CHAMPIONS);
    for (size_t i = past->count; c->count < WITH_LATEST;)
        choose(c, --i);
    while (c->count < DIGEST_MOST_TOLD)
        choose(c, rng_below(random, past->count));
}

size_t digest_history(const history *past, rng *random, const attempt **out, size_t *told_count) {
    choice c = {.past = past,
                .order = must(calloc(past->count + 1, sizeof *c.order)),
                .chosen = must(calloc(past->count + 1, sizeof *c.chosen))};
    for (size_t i = 0, told = 0; i < past->count; i++)
        if (past->attempts[i]->told)
            c.order[told++] = (ranked){past->attempts[i]->outcome.time, i};
    rank_sort(c.order, past->told_count);
    choose_told(&c, random);
    size_t count = 0;
    for (size_t i = 0; i < past->told_count; i++)
        if (c.chosen[c.order[i].index])
            out[count++] = past->attempts[c.order[i].index];
    *told_count = count;
    for (size_t i = past->count; i-- > 0 && count < *told_count + DIGEST_MOST_PENDING;)
        if (!past->attempts[i]->told)
            out[count++] = past->attempts[i];
    free(c.order);
    free(c.chosen);
    return count;
}
