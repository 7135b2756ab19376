/* Valid configurations chosen with no regard to results. */
#pragma once

#include "tuner/search/history.h"

/* How far a search has been through its domain. Zero it to start. */
typedef struct draw_cursor {
    size_t in_order, shuffled;
    uint32_t *shuffle;
    bool walked_out; /* the domain's next() has returned false */
} draw_cursor;

/* The next one that is not in `past`. False when none is left. */
bool draw_in_order(draw_cursor *cursor, const history *past, value_index *config);
/* A random one that is not in `past`. False when none is left. */
bool draw_at_random(draw_cursor *cursor, const history *past, rng *random, value_index *config);
void draw_cursor_free(draw_cursor *cursor);

/* A random one, which may have been tried. False if a bounded effort found none. */
bool draw_any(const search_domain *domain, rng *random, value_index *config);
