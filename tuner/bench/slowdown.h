/* How much slower one thing is than another, from times taken in pairs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { LEAST_PAIRS = 6, MOST_PAIRS = 20 };

typedef struct pairs {
    double before_ms[MOST_PAIRS], after_ms[MOST_PAIRS];
    size_t count;
} pairs;

typedef struct slowdown {
    double before_ms, after_ms; /* medians */
    /* 0.1 is 10% slower. The median over the pairs, and its 95% confidence interval by the sign
     * test, which assumes nothing of the noise. */
    double median, least, greatest;
} slowdown;

/* From LEAST_PAIRS on. */
slowdown slowdown_of(const pairs *timed);

static inline bool slowdown_is_settled(slowdown found, double limit) {
    return found.least > limit || found.greatest <= limit;
}
