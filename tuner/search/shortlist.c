#include "tuner/search/shortlist.h"

#include "tuner/search/draw.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NEIGHBOURS = 32, /* along one parameter */
    TRIES_PER_MUTANT = 3,
    TRIES_TO_COMPLETE = 8,
    MOST_CHANGES = 4,
    ROUND_CHOICES = 4,
    MOST_SAMPLES = 512 /* from an unlisted domain, where each may take many tries */
};

void shortlist_reset(shortlist *candidates, const history *past, size_t capacity) {
    shortlist_free(candidates);
    value_index *configs = malloc(capacity * config_bytes(past->domain) + 1);
    *candidates = (shortlist){
        .past = past, .configs = configs, .capacity = configs ? capacity : 0, .failed = !configs};
}

void shortlist_free(shortlist *candidates) {
    free(candidates->configs);
    map_free(&candidates->members);
    *candidates = (shortlist){0};
}

static bool add(shortlist *candidates, const value_index *config, bool known_valid) {
    const search_domain *domain = candidates->past->domain;
    uint64_t hash = domain_hash(domain, config);
    if (candidates->count == candidates->capacity || map_get(&candidates->members, hash) ||
        map_get(&candidates->past->by_config, hash) ||
        !(known_valid || domain->allows(domain->context, config)))
        return false;
    value_index *slot = candidates->configs + candidates->count++ * domain->parameter_count;
    memcpy(slot, config, config_bytes(domain));
    if (!map_put(&candidates->members, hash, slot))
        candidates->failed = true;
    return true;
}

static value_index any_value(const search_domain *domain, size_t parameter, rng *random) {
    return (value_index)rng_below(random, domain->parameters[parameter].value_count);
}

void shortlist_offer(shortlist *candidates, const value_index *config, rng *random) {
    const search_domain *domain = candidates->past->domain;
    for (int i = 0; i < TRIES_TO_COMPLETE; i++) {
        value_index whole[MAX_PARAMETERS];
        for (size_t p = 0; p < domain->parameter_count; p++)
            whole[p] = config[p] == NO_VALUE ? any_value(domain, p, random) : config[p];
        if (add(candidates, whole, false) || memcmp(whole, config, config_bytes(domain)) == 0)
            return;
    }
}

void shortlist_add_neighbours(shortlist *candidates, const value_index *config, size_t most_values,
                              rng *random) {
    const search_domain *domain = candidates->past->domain;
    value_index changed[MAX_PARAMETERS];
    memcpy(changed, config, config_bytes(domain));
    for (size_t p = 0; p < domain->parameter_count; p++) {
        size_t count = domain->parameters[p].value_count;
        for (size_t v = 0; count <= most_values && v < count && v < MOST_NEIGHBOURS; v++) {
            changed[p] = count > MOST_NEIGHBOURS ? any_value(domain, p, random) : (value_index)v;
            if (changed[p] != config[p])
                add(candidates, changed, false);
        }
        changed[p] = config[p];
    }
}

static const value_index *pick_parent(const value_index *const *parents, size_t count,
                                      rng *random) {
    double unit = rng_unit(random);
    return parents[(size_t)(unit * unit * unit * (double)count)];
}

/* Another parent's value, one near in the list, or any. */
static value_index mutated(const search_domain *domain, size_t p, value_index own,
                           value_index others, rng *random) {
    size_t count = domain->parameters[p].value_count, way = rng_below(random, 3);
    if (way == 0 && others != own)
        return others;
    if (way != 1)
        return any_value(domain, p, random);
    size_t stride = 1 + rng_below(random, 1 + count / 16);
    return (value_index)((rng_below(random, 2) ? own + stride : own + count - stride) % count);
}

void shortlist_add_mutants(shortlist *candidates, size_t target, const value_index *const *parents,
                           size_t parent_count, rng *random) {
    const search_domain *domain = candidates->past->domain;
    size_t varying[MAX_PARAMETERS], varying_count = 0;
    for (size_t p = 0; p < domain->parameter_count; p++)
        if (domain->parameters[p].value_count > 1)
            varying[varying_count++] = p;
    if (!parent_count || !varying_count)
        return;
    for (size_t tries = 0; candidates->count < target && tries < TRIES_PER_MUTANT * target;
         tries++) {
        value_index child[MAX_PARAMETERS];
        memcpy(child, pick_parent(parents, parent_count, random), config_bytes(domain));
        const value_index *other = pick_parent(parents, parent_count, random);
        for (size_t changes = 1 + rng_below(random, MOST_CHANGES); changes > 0; changes--) {
            size_t p = varying[rng_below(random, varying_count)];
            child[p] = mutated(domain, p, child[p], other[p], random);
        }
        add(candidates, child, false);
    }
}

void shortlist_add_random(shortlist *candidates, const feature_set *set, rng *random) {
    const search_domain *domain = candidates->past->domain;
    size_t room = candidates->capacity - candidates->count;
    if (domain->listed && domain->listed_count <= candidates->capacity) {
        size_t first = rng_below(random, domain->listed_count + 1);
        for (size_t i = 0; i < domain->listed_count; i++)
            add(candidates, listed_config(domain, (first + i) % domain->listed_count), true);
        return;
    }
    for (size_t i = 0; i < room && (domain->listed || i < MOST_SAMPLES); i++) {
        value_index config[MAX_PARAMETERS];
        if (!draw_round(set, domain->listed && i % 2 ? ROUND_CHOICES : 1, random, config))
            return;
        add(candidates, config, true);
    }
}
