#include "tuner/search/draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* After this many repeats in a row, so little is left that walking the domain finds it sooner. */
enum { MAX_REPEATED_SAMPLES = 64 };

static void copy_listed(const search_domain *domain, size_t index, value_index *config) {
    memcpy(config, listed_config(domain, index), config_bytes(domain));
}

static bool draw_any(const search_domain *domain, rng *random, value_index *config) {
    if (!domain->listed)
        return domain->sample(domain->context, random, config);
    if (domain->listed_count)
        copy_listed(domain, rng_below(random, domain->listed_count), config);
    return domain->listed_count > 0;
}

static bool step_in_order(draw_cursor *cursor, const search_domain *domain, value_index *config) {
    if (!domain->listed) {
        cursor->walked_out = cursor->walked_out || !domain->next(domain->context, config);
        return !cursor->walked_out;
    }
    if (cursor->in_order == domain->listed_count)
        return false;
    copy_listed(domain, cursor->in_order++, config);
    return true;
}

choice_result draw_in_order(draw_cursor *cursor, const history *past, value_index *config) {
    while (step_in_order(cursor, past->domain, config))
        if (!history_find(past, config))
            return CHOICE_MADE;
    return CHOICE_NONE;
}

/* Goes on with a Fisher-Yates shuffle of the listed configurations. */
static choice_result draw_shuffled(draw_cursor *cursor, const history *past, rng *random,
                                   value_index *config) {
    size_t count = past->domain->listed_count;
    if (!cursor->shuffle) {
        cursor->shuffle = calloc(count + 1, sizeof *cursor->shuffle);
        if (!cursor->shuffle)
            return CHOICE_NO_MEMORY;
        for (size_t i = 0; i < count; i++)
            cursor->shuffle[i] = (uint32_t)i;
    }
    while (cursor->shuffled < count) {
        size_t chosen = cursor->shuffled + rng_below(random, count - cursor->shuffled);
        copy_listed(past->domain, cursor->shuffle[chosen], config);
        cursor->shuffle[chosen] = cursor->shuffle[cursor->shuffled++];
        if (!history_find(past, config))
            return CHOICE_MADE;
    }
    return CHOICE_NONE;
}

choice_result draw_at_random(draw_cursor *cursor, const history *past, rng *random,
                             value_index *config) {
    if (past->domain->listed)
        return draw_shuffled(cursor, past, random, config);
    for (int i = 0; i < MAX_REPEATED_SAMPLES && draw_any(past->domain, random, config); i++)
        if (!history_find(past, config))
            return CHOICE_MADE;
    return draw_in_order(cursor, past, config);
}

void draw_cursor_free(draw_cursor *cursor) {
    free(cursor->shuffle);
}

bool draw_round(const feature_set *set, size_t choices, rng *random, value_index *config) {
    float least = INFINITY;
    value_index drawn[MAX_PARAMETERS];
    for (size_t i = 0; i < choices && least > 0 && draw_any(set->domain, random, drawn); i++) {
        float unround = features_unround(set, drawn);
        if (unround < least) {
            least = unround;
            memcpy(config, drawn, config_bytes(set->domain));
        }
    }
    return isfinite(least);
}
