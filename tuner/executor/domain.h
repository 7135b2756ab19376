/* A problem's configurations, or one shard of them, as the search sees them. */
#pragma once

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

/* `d` must not move afterwards. False when memory runs out; free it either way. */
bool domain_init(domain *d, const problem *p, domain_filter filter);
void domain_free(domain *d);
