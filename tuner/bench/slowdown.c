#include "tuner/bench/slowdown.h"

#include "tuner/measure/results.h"

#include <math.h>

/* Sorts them. */
static double median_of(double *numbers, size_t count) {
    measurement summary;
    measurement_summarise(&summary, numbers, (int)count);
    return summary.time_ms;
}

/* How many may be dropped at each end: the true median is beyond the rest 2.5% of the time. */
static size_t count_outliers(size_t count) {
    double chance = pow(0.5, (double)count), tail = chance;
    for (size_t dropped = 0;; dropped++) {
        chance *= (double)(count - dropped) / (double)(dropped + 1);
        if ((tail += chance) > 0.025)
            return dropped;
    }
}

slowdown slowdown_of(const pairs *timed) {
    pairs sorted = *timed;
    double changes[MOST_PAIRS];
    size_t count = timed->count, outliers = count_outliers(count);
    for (size_t i = 0; i < count; i++)
        changes[i] = timed->after_ms[i] / timed->before_ms[i] - 1;
    double median = median_of(changes, count);
    return (slowdown){.before_ms = median_of(sorted.before_ms, count),
                      .after_ms = median_of(sorted.after_ms, count),
                      .median = median,
                      .least = changes[outliers],
                      .greatest = changes[count - 1 - outliers]};
}
