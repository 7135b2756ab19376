/* The image borders of the C references. */
#pragma once

#include <stdint.h>

/* Reflect-101 (dcb|abcd|cba), repeated as often as it takes. */
static inline int64_t reflect_index(int64_t i, int64_t count) {
    if (count == 1)
        return 0;
    int64_t period = 2 * (count - 1), phase = (i % period + period) % period;
    return phase < count ? phase : period - phase;
}
