/* A problem's configurations, or one shard of them, as the search sees them. */
#pragma once

#include "base/map.h"
#include "tuner/search/search.h"
#include "tuner/space/walk.h"

/* Narrows a problem's configurations. Zero takes them all. */
typedef struct domain_filter {
    size_t shard, shard_count;
    bool (*allows)(const void *context, const space *s, const value_index *config);
    const void *context;
} domain_filter;

typedef struct domain {
    search_domain view;
    double size; /* perhaps an estimate */
    problem problem;
    walk *walk;
    domain_filter filter;
    arena memory;
    value_index *listed;
} domain;

/* A run's lists of configurations. Most sizes of a space have the same, and nothing is compiled
 * while one is made. Zero is empty. */
typedef struct listings {
    arena memory;
    map by_key;
    size_t bytes;
} listings;

/* `d` must not move afterwards. False when memory runs out; free it either way. `known` may be
 * NULL, and serves one filter. */
bool domain_init(domain *d, const problem *p, domain_filter filter, listings *known);
void domain_free(domain *d);
void listings_free(listings *known);
