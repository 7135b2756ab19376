#include "tuner/search/rank.h"

#include <math.h>
#include <stdlib.h>

static int compare_keys(double a, double b) {
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return (a > b) - (a < b);
}

static int compare_items(const void *first, const void *second) {
    const ranked *a = first, *b = second;
    int order = compare_keys(a->key, b->key);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void rank_sort(ranked *items, size_t count) {
    qsort(items, count, sizeof *items, compare_items);
}

/* Tukey's lambda approximation of the inverse of share_above(). */
static float score_with_share_above(double share) {
    return (float)(4.91 * (pow(1 - share, 0.14) - pow(share, 0.14)));
}

void rank_scores(const ranked *sorted, size_t count, float *scores) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_keys(sorted[first].key, sorted[end].key) == 0)
            end++;
        float score = score_with_share_above((double)(first + end) / (double)(2 * count));
        for (size_t i = first; i < end; i++)
            scores[sorted[i].index] = score;
    }
}

double share_above(double score) {
    return 0.5 * erfc(score * M_SQRT1_2);
}
