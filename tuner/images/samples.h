/* An image's samples as numbers. */
#pragma once

#include "tuner/images/image.h"

#include <math.h>

static inline double sample_white(int sample_bytes) {
    if (sample_bytes == 4)
        return 1;
    return sample_bytes == 2 ? UINT16_MAX : UINT8_MAX;
}

static inline double sample_get(const image *in, size_t index) {
    if (in->sample_bytes == 1)
        return ((const uint8_t *)in->pixels)[index];
    if (in->sample_bytes == 2)
        return ((const uint16_t *)in->pixels)[index];
    return ((const float *)in->pixels)[index];
}

/* Rounded, and from 0 to `white`. NaN is black. */
static inline long nearest_level(double level, double white) {
    if (level >= white)
        return (long)white;
    return level > 0 ? lrint(level) : 0;
}

static inline void sample_set(const image *out, size_t index, double level) {
    if (out->sample_bytes == 1)
        ((uint8_t *)out->pixels)[index] = (uint8_t)nearest_level(level, UINT8_MAX);
    else if (out->sample_bytes == 2)
        ((uint16_t *)out->pixels)[index] = (uint16_t)nearest_level(level, UINT16_MAX);
    else
        ((float *)out->pixels)[index] = (float)level;
}

/* Between two images that differ only in depth. */
static inline void samples_convert(const image *from, const image *to) {
    double scale = sample_white(to->sample_bytes) / sample_white(from->sample_bytes);
    for (size_t i = 0; i < image_samples(from); i++)
        sample_set(to, i, scale * sample_get(from, i));
}
