/* Valid configurations chosen with no regard to results. */
#pragma once

#include "tuner/search/features.h"
#include "tuner/search/history.h"

/* How far a search has been through its domain. Zero it to start. */
typedef struct draw_cursor {
    size_t in_order, shuffled;
    uint32_t *shuffle;
    bool walked_out; /* the domain's next() has returned false */
} draw_cursor;

/* The next one that is not in `past`. */
choice_result draw_in_order(draw_cursor *cursor, const history *past, value_index *config);
/* A random one that is not in `past`. */
choice_result draw_at_random(draw_cursor *cursor, const history *past, rng *random,
                             value_index *config);
void draw_cursor_free(draw_cursor *cursor);

/* The roundest of `choices` random ones; it may have been tried. False if none was found. */
bool draw_round(const feature_set *set, size_t choices, rng *random, value_index *config);

static inline const value_index *listed_config(const search_domain *domain, size_t index) {
    return domain->listed + index * domain->parameter_count;
}
