/* The bilateral filter. Bytes go into padded planes, so that each tap is one vector loop along a
 * row. Wider samples are taken a pixel at a time. */
#include "base/simd.h"
#include "kernels/border.h"
#include "kernels/frame.h"
#include "kernels/references.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_RADIUS = 16, MAX_CHANNELS = 4, RUN = 512 /* pixels whose sums stay in the L1 cache */ };

typedef struct filter {
    frame src, dst;
    int64_t width, height, pitch, plane; /* pitch and plane: bytes in `padded` */
    int radius, channels;
    float spatial[MAX_RADIUS * MAX_RADIUS + 1]; /* by squared distance */
    float color[UINT8_MAX * MAX_CHANNELS + 1];
    uint8_t *padded;
    float color_exponent; /* of wider samples, which have no table: over the squared distance */
} filter;

typedef struct sums {
    float weight[RUN], channel[MAX_CHANNELS][RUN];
} sums;

/* 0 where a product would be denormal, which is slow and changes nothing. */
static float gaussian_weight(double distance, double sigma) {
    double weight = exp(-0.5 * (distance / sigma) * (distance / sigma));
    return weight < 1e-15 ? 0 : (float)weight;
}

static void pad_row(const filter *f, int64_t y) {
    const uint8_t *from = frame_row(&f->src, reflect_index(y - f->radius, f->height));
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
            else if (f->channels == 3)
                add_tap(&total, f, center, near, f->spatial[squared], count, 3);
            else
                add_tap(&total, f, center, near, f->spatial[squared], count, MAX_CHANNELS);
        }
    for (int c = 0; c < f->channels; c++)
        for (int x = 0; x < count; x++)
            out[x * f->channels + c] = (uint8_t)lrintf(total.channel[c][x] / total.weight[x]);
}

static bool filter_bytes(filter *f) {
    int64_t margins = 2 * (int64_t)f->radius;
    f->pitch = f->width + margins;
    f->plane = f->pitch * (f->height + margins);
    if (!(f->padded = malloc((size_t)(f->plane * f->channels))))
        return false;
#pragma omp parallel for schedule(static)
    for (int64_t y = 0; y < f->height + margins; y++)
        pad_row(f, y);
#pragma omp parallel for schedule(dynamic, 4)
    for (int64_t y = 0; y < f->height; y++)
        for (int64_t x = 0; x < f->width; x += RUN)
            filter_run((uint8_t *)frame_row(&f->dst, y) + x * f->channels, f,
                       f->padded + (y + f->radius) * f->pitch + f->radius + x,
                       f->width - x < RUN ? (int)(f->width - x) : RUN);
    free(f->padded);
    return true;
}

/* `levels` is the whole image, dense. */
static void filter_pixel(const filter *f, const float *levels, int64_t x, int64_t y, float *out) {
    const float *center = levels + (y * f->width + x) * f->channels;
    bool is_inside = x >= f->radius && x < f->width - f->radius;
    double total = 0, sum[MAX_CHANNELS] = {0};
    for (int dy = -f->radius; dy <= f->radius; dy++) {
        const float *row = levels + reflect_index(y + dy, f->height) * f->width * f->channels;
        for (int dx = -f->radius; dx <= f->radius; dx++) {
            if (dx * dx + dy * dy > f->radius * f->radius)
                continue;
            const float *near =
                row + (is_inside ? x + dx : reflect_index(x + dx, f->width)) * f->channels;
            float distance = 0;
            for (int c = 0; c < f->channels; c++)
                distance += fabsf(near[c] - center[c]);
            double weight = f->spatial[dx * dx + dy * dy] *
                            expf(fmaxf(f->color_exponent * distance * distance, -40));
            total += weight;
            for (int c = 0; c < f->channels; c++)
                sum[c] += weight * near[c];
        }
    }
    for (int c = 0; c < f->channels; c++)
        out[c] = (float)(sum[c] / total);
}

static bool filter_wide_samples(const filter *f) {
    int64_t length = f->width * f->channels;
    float *levels = malloc(2 * (size_t)(length * f->height) * sizeof *levels);
    if (!levels)
        return false;
    for (int64_t y = 0; y < f->height; y++)
        frame_read_row(&f->src, y, levels + y * length);
#pragma omp parallel for schedule(dynamic, 4)
    for (int64_t y = 0; y < f->height; y++) {
        float *out = levels + (f->height + y) * length;
        for (int64_t x = 0; x < f->width; x++)
            filter_pixel(f, levels, x, y, out + x * f->channels);
        frame_write_row(&f->dst, y, out);
    }
    free(levels);
    return true;
}

static bool run_bilateral(const reference_call *call) {
    frame src = frame_of(call, "src", 1);
    filter f = {
        .src = src,
        .dst = frame_of(call, "dst", 1),
        .width = src.width,
        .height = src.height,
        .radius = (int)fmin(fmax(reference_number(call, "RADIUS"), 0), MAX_RADIUS),
        .channels = src.channels,
    };
    double sigma_spatial = reference_number(call, "sigma_spatial");
    double sigma_color = reference_number(call, "sigma_color");
    for (int i = 0; i <= f.radius * f.radius; i++)
        f.spatial[i] = gaussian_weight(sqrt(i), sigma_spatial);
    for (int i = 0; i <= UINT8_MAX * f.channels; i++)
        f.color[i] = gaussian_weight(i, sigma_color);
    double white = src.sample_bytes == 2 ? UINT16_MAX : 1;
    f.color_exponent = (float)(-0.5 / pow(fmax(sigma_color * white / UINT8_MAX, 1e-15), 2));
    return src.sample_bytes == 1 ? filter_bytes(&f) : filter_wide_samples(&f);
}

const reference_function bilateral_reference = {"bilateral", run_bilateral};
