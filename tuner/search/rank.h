/* Times as scores. Ranks do not care whether the slowest time is twice or 200 times the best. */
#pragma once

#include <stddef.h>

/* An item and what it is sorted by. */
typedef struct ranked {
    double key;
    size_t index;
} ranked;

/* The least key first, then NaN; equal keys by index. */
void rank_sort(ranked *items, size_t count);
/* Sets scores[index] of each sorted item to the normal quantile of its rank: highest for the
 * least key, and the same for equal keys. */
void rank_scores(const ranked *sorted, size_t count, float *scores);
/* The share of a normal distribution that lies above `score`. */
double share_above(double score);
