/* The auto strategy: a few first trials, then a model's choices. */
#pragma once

#include "tuner/search/history.h"

typedef struct auto_strategy auto_strategy;

/* `past` and `random` must outlive it. NULL when memory runs out. */
auto_strategy *auto_strategy_create(const history *past, const search_params *params, rng *random);
void auto_strategy_destroy(auto_strategy *a);

/* An untried configuration, which the caller adds to the history. It may have no suggestion
 * though some are left. */
choice_result auto_strategy_choose(auto_strategy *a, value_index *config);
