#include "tuner/measure/slack.h"

#include "tuner/measure/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW = 128, EXPONENTS = 2048, RARE = 32 };

double root_mean_square(element_type type, const void *data, size_t count) {
    size_t stride = (count >> 20) | 1, used = 0;
    double largest = 0, sum = 0; /* of squares, in units of the largest */
    for (size_t i = 0; i < count; i += stride) {
        double size = fabs(number_at(type, data, i));
        if (!isfinite(size))
            continue;
        used++;
        if (size > largest) {
            sum *= (largest / size) * (largest / size);
            largest = size;
        }
        if (size > 0)
            sum += (size / largest) * (size / largest);
    }
    return used ? largest * sqrt(sum / (double)used) : 0;
}

static unsigned exponent_field(double size) {
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    return (unsigned)(bits >> 52);
}

/* Roughly the `rank`th smallest, from 1, of the numbers whose exponents have been counted. */
static double ranked_size(const uint8_t *counts, unsigned lowest, size_t rank) {
    unsigned exponent = lowest;
    for (size_t seen = counts[exponent]; seen < rank;)
        seen += counts[++exponent];
    return ldexp(1.5, (int)exponent - 1023);
}

/* The size of the terms that the window's elements were probably summed from; 0 if it shows none.
 * Where sums cancel, a sixteenth of them are below a sixteenth of the usual size. Going by those,
 * and leaving out the largest value however often it occurs, no mask or outlier has a say. */
static double window_scale(element_type type, const void *data, size_t first, size_t count,
                           uint8_t *counts) {
    double sizes[WINDOW], largest = 0;
    for (size_t i = 0; i < count; i++) {
        sizes[i] = fabs(number_at(type, data, first + i));
        largest = sizes[i] > largest && isfinite(sizes[i]) ? sizes[i] : largest;
    }
    unsigned lowest = exponent_field(largest);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (sizes[i] > 0 && sizes[i] < largest) {
            unsigned exponent = exponent_field(sizes[i]);
            counts[exponent]++;
            lowest = exponent < lowest ? exponent : lowest;
            used++;
        }
    if (used == 0)
        return 0;
    double small = ranked_size(counts, lowest, (used + 15) / 16),
           median = ranked_size(counts, lowest, (used + 1) / 2);
    memset(counts + lowest, 0, exponent_field(largest) - lowest + 1);
    /* The second is for a function that saturates, as 1 + tanh(x) does, among ordinary values. */
    return fmax(16 * small, median / 10);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* For windows of zeros and one other value: the median of a sample of the others. */
static double typical_scale(const double *scales, size_t count) {
    double sample[1024];
    size_t used = 0, known = 0;
    for (size_t i = 0; i < count; i++)
        known += scales[i] > 0;
    for (size_t i = 0, seen = 0, stride = known / 1024 + 1; i < count; i++)
        if (scales[i] > 0 && seen++ % stride == 0)
            sample[used++] = scales[i];
    qsort(sample, used, sizeof *sample, ascending);
    return used ? sample[(used - 1) / 2] : 1;
}

/* Below this, a result may have been through a number that was flushed to zero. */
static double underflow_error(element_type type) {
    switch (type) {
    case TYPE_F8E4M3:
        return 0x1p-9;
    case TYPE_F8E5M2:
        return 0x1p-16;
    case TYPE_F16:
        return 1e-6;
    case TYPE_F64:
        return 1e-300;
    default:
        return 1e-34;
    }
}

/* Raises each value to `factor` times the scale of its window in `data`, up to `usual_most`. */
static bool raise_to_windows(slack *s, element_type type, const void *data, double factor,
                             bool fills_gaps) {
    size_t windows = (s->count + WINDOW - 1) / WINDOW,
           length = s->count < WINDOW ? s->count : WINDOW;
    double *scales = malloc(windows * sizeof *scales);
    if (!scales)
        return false;
    uint8_t counts[EXPONENTS] = {0};
    for (size_t w = 0; w < windows; w++)
        scales[w] = window_scale(type, data, w + 1 < windows ? w * WINDOW : s->count - length,
                                 length, counts);
    double typical = fills_gaps ? typical_scale(scales, windows) : 0;
    for (size_t w = 0; w < windows; w++) {
        double own = factor * (scales[w] > 0 ? scales[w] : typical);
        own = fmin(fmax(own, fmax(s->least, underflow_error(s->type))), s->usual_most);
        for (size_t i = w * WINDOW; i < (w + 1) * WINDOW && i < s->count; i++)
            if (own > number_at(slack_type(s), s->values, i))
                number_set(slack_type(s), s->values, i, own);
    }
    free(scales);
    return true;
}

bool slack_from_neighbours(slack *s, const void *expected) {
    s->usual_most = s->precision * root_mean_square(s->type, expected, s->count);
    s->values = calloc(s->count, type_bytes(slack_type(s)));
    if (s->values && raise_to_windows(s, s->type, expected, s->precision, true))
        return true;
    slack_free(s);
    return false;
}

bool slack_add_spread(slack *s, void *const *outputs, size_t count, double scale) {
    element_type type = slack_type(s);
    void *spreads = calloc(s->count, type_bytes(type));
    if (!spreads)
        return false;
    for (size_t i = 0; i < s->count; i++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t k = 0; k < count; k++) {
            double number = number_at(s->type, outputs[k], i);
            least = number < least ? number : least;
            most = number > most ? number : most;
        }
        double spread = isfinite(most - least) ? scale * (most - least) : 0;
        number_set(type, spreads, i, spread);
        if (spread > number_at(type, s->values, i))
            number_set(type, s->values, i, fmin(spread, s->sensitive_most));
    }
    /* A few runs may understate one element's spread, but not all of its neighbours'. */
    bool ok = raise_to_windows(s, type, spreads, 1, false);
    free(spreads);
    return ok;
}

static bool is_unstable(const slack *s, const void *expected, void *const *outputs, size_t count,
                        size_t index) {
    double wanted = number_at(s->type, expected, index);
    for (size_t k = 0; k < count; k++)
        if (fabs(number_at(s->type, outputs[k], index) - wanted) >
            fmax(s->sensitive_most, fabs(wanted) / 100))
            return true;
    return false;
}

void slack_excuse_unstable(slack *s, const void *expected, void *const *outputs, size_t count) {
    size_t unstable = 0;
    for (size_t i = 0; i < s->count; i++)
        unstable += is_unstable(s, expected, outputs, count, i);
    for (size_t i = 0; unstable && unstable <= s->count / RARE && i < s->count; i++)
        if (is_unstable(s, expected, outputs, count, i))
            number_set(slack_type(s), s->values, i, INFINITY);
}

void slack_free(slack *s) {
    free(s->values);
    s->values = NULL;
}
