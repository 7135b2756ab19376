/* Every configuration that a search has handed out or heard of, in that order. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "tuner/search/search.h"

typedef struct attempt {
    search_outcome outcome; /* a failure until it is told */
    bool told, asked;
    value_index config[];
} attempt;

/* Zero it and set `domain`. */
typedef struct history {
    const search_domain *domain;
    attempt **attempts;
    size_t count, told_count;
    map by_config, by_program;
    arena memory;
} history;

/* How an attempt to choose an untried configuration ended. */
typedef enum choice_result { CHOICE_MADE, CHOICE_NONE, CHOICE_NO_MEMORY } choice_result;

size_t config_bytes(const search_domain *domain);
uint64_t domain_hash(const search_domain *domain, const value_index *config);

/* NULL if it is new. */
attempt *history_find(const history *past, const value_index *config);
/* Whether an attempt has the same compiled code, and differs only in its launch. */
bool history_has_program(const history *past, const value_index *config);
/* Adds a new one. It stays where it is until history_free(). NULL when memory runs out. */
attempt *history_add(history *past, const value_index *config);
void history_free(history *past);
