/* The bilateral filter on padded planes, so that each tap is one vector loop along a row. */
#include "base/simd.h"
#include "kernels/border.h"
#include "kernels/references.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_RADIUS = 16, MAX_CHANNELS = 3, RUN = 512 /* pixels whose sums stay in the L1 cache */ };

typedef struct filter {
    int64_t width, height, pitch, plane; /* pitch and plane: bytes in `padded` */
    int radius, channels;
    float spatial[MAX_RADIUS * MAX_RADIUS + 1]; /* by squared distance */
    float color[UINT8_MAX * MAX_CHANNELS + 1];
    uint8_t *padded;
} filter;

typedef struct sums {
    float weight[RUN], channel[MAX_CHANNELS][RUN];
} sums;

/* 0 where a product would be denormal, which is slow and changes nothing. */
static float gaussian_weight(double distance, double sigma) {
    double weight = exp(-0.5 * (distance / sigma) * (distance / sigma));
    return weight < 1e-15 ? 0 : (float)weight;
}

static void pad_row(const filter *f, const uint8_t *src, int64_t y) {
    const uint8_t *from = src + reflect_index(y - f->radius, f->height) * f->width * f->channels;
    for (int c = 0; c < f->channels; c++) {
        uint8_t *to = f->padded + c * f->plane + y * f->pitch + f->radius;
        for (int64_t x = -f->radius; x < f->width + f->radius; x++)
            to[x] =
                from[(x >= 0 && x < f->width ? x : reflect_index(x, f->width)) * f->channels + c];
    }
}

/* Inlined for a constant number of channels, which lets it vectorise. */
static inline void add_tap(sums *restrict to, const filter *f, const uint8_t *center,
                           const uint8_t *near, float spatial, int count, int channels) {
    for (int x = 0; x < count; x++) {
        int distance = 0;
        for (int c = 0; c < channels; c++)
            distance += abs(near[c * f->plane + x] - center[c * f->plane + x]);
        float weight = spatial * f->color[distance];
        to->weight[x] += weight;
        for (int c = 0; c < channels; c++)
            to->channel[c][x] += weight * (float)near[c * f->plane + x];
    }
}

WIDEST_VECTORS static void filter_run(uint8_t *out, const filter *f, const uint8_t *center,
                                      int count) {
    sums total = {0};
    for (int dy = -f->radius; dy <= f->radius; dy++)
        for (int dx = -f->radius; dx <= f->radius; dx++) {
            int squared = dx * dx + dy * dy;
            if (squared > f->radius * f->radius)
                continue;
            const uint8_t *near = center + dy * f->pitch + dx;
            if (f->channels == 1)
                add_tap(&total, f, center, near, f->spatial[squared], count, 1);
            else
                add_tap(&total, f, center, near, f->spatial[squared], count, MAX_CHANNELS);
        }
    for (int c = 0; c < f->channels; c++)
        for (int x = 0; x < count; x++)
            out[x * f->channels + c] = (uint8_t)lrintf(total.channel[c][x] / total.weight[x]);
}

static bool run_bilateral(const reference_call *call) {
    filter f = {
        .width = (int64_t)reference_number(call, "width"),
        .height = (int64_t)reference_number(call, "height"),
        .radius = (int)fmin(fmax(reference_number(call, "RADIUS"), 0), MAX_RADIUS),
        .channels = reference_number(call, "CHANNELS") == 1 ? 1 : MAX_CHANNELS,
    };
    double sigma_spatial = reference_number(call, "sigma_spatial");
    double sigma_color = reference_number(call, "sigma_color");
    for (int i = 0; i <= f.radius * f.radius; i++)
        f.spatial[i] = gaussian_weight(sqrt(i), sigma_spatial);
    for (int i = 0; i <= UINT8_MAX * f.channels; i++)
        f.color[i] = gaussian_weight(i, sigma_color);
    int64_t margins = 2 * (int64_t)f.radius;
    f.pitch = f.width + margins;
    f.plane = f.pitch * (f.height + margins);
    if (!(f.padded = malloc((size_t)(f.plane * f.channels))))
        return false;

    const uint8_t *src = reference_buffer(call, "src");
    uint8_t *dst = reference_buffer(call, "dst");
#pragma omp parallel for schedule(static)
    for (int64_t y = 0; y < f.height + margins; y++)
        pad_row(&f, src, y);
#pragma omp parallel for schedule(dynamic, 4)
    for (int64_t y = 0; y < f.height; y++)
        for (int64_t x = 0; x < f.width; x += RUN)
            filter_run(dst + (y * f.width + x) * f.channels, &f,
                       f.padded + (y + f.radius) * f.pitch + f.radius + x,
                       f.width - x < RUN ? (int)(f.width - x) : RUN);
    free(f.padded);
    return true;
}

const reference_function bilateral_reference = {"bilateral", run_bilateral};
