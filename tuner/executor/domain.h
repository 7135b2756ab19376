/* A problem's configurations, or one shard of them, as the search sees them. */
#pragma once

#include "tuner/search/search.h"
#include "tuner/space/walk.h"

typedef struct domain {
    search_domain view;
    double size; /* perhaps an estimate */
    problem problem;
    walk *walk;
    size_t shard, shard_count;
    arena memory;
    value_index *listed;
} domain;

/* `d` must not move afterwards. False when memory runs out; free it either way. */
bool domain_init(domain *d, const problem *p, size_t shard, size_t shard_count);
void domain_free(domain *d);
