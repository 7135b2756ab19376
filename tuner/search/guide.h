/* The auto strategy: an opening, then a model's choices. */
#pragma once

#include "tuner/search/history.h"

typedef struct guide guide;

/* `past` and `random` must outlive it. */
guide *guide_create(const history *past, const search_params *params, rng *random);
void guide_destroy(guide *g);

/* An untried configuration, which the caller adds to the history. False if it has no suggestion,
 * though some may be left. */
bool guide_choose(guide *g, value_index *config);
