/* The Gaussian blur, a row at a time: down the columns into one padded line, then along it. */
#include "base/simd.h"
#include "kernels/border.h"
#include "kernels/references.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RADIUS = 32, LANES = 8, RUN = 32 /* pixels whose sums stay in registers */ };

/* Spelt out, because compilers keep the sums of the plain loop in memory. */
typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

typedef struct blur {
    int64_t width, height;
    int radius;
    bool clamps, pads_with_zeros;
    float taps[MAX_RADIUS + 1]; /* by distance */
    const float *src;
    float *dst;
} blur;

static void make_taps(blur *b, double sigma) {
    double weights[MAX_RADIUS + 1] = {1}, total = 1;
    for (int d = 1; d <= b->radius; d++) {
        weights[d] = exp(-0.5 * (d / sigma) * (d / sigma));
        total += 2 * weights[d];
    }
    /* Denormal products would be slow, and change nothing. */
    for (int d = 0; d <= b->radius; d++)
        b->taps[d] = weights[d] < 1e-20 ? 0 : (float)(weights[d] / total);
}

/* The index that stands for `i`, or -1 for a zero. */
static int64_t source_index(const blur *b, int64_t i, int64_t count) {
    if (i >= 0 && i < count)
        return i;
    if (b->pads_with_zeros)
        return -1;
    if (b->clamps)
        return i < 0 ? 0 : count - 1;
    return reflect_index(i, count);
}

/* lines[radius + d] is the input at distance d. */
WIDEST_VECTORS static void weigh_lines(float *out, const float *const *lines, const blur *b) {
    const float *const *center = lines + b->radius;
    int64_t x = 0;
    for (; x + RUN <= b->width; x += RUN) {
        lanes sums[RUN / LANES];
        for (int i = 0; i < RUN / LANES; i++)
            sums[i] = b->taps[0] * ((const lanes *)(center[0] + x))[i];
        for (int d = 1; d <= b->radius; d++)
            for (int i = 0; i < RUN / LANES; i++)
                sums[i] += b->taps[d] * (((const lanes *)(center[-d] + x))[i] +
                                         ((const lanes *)(center[d] + x))[i]);
        for (int i = 0; i < RUN / LANES; i++)
            ((lanes *)(out + x))[i] = sums[i];
    }
    for (; x < b->width; x++) {
        out[x] = b->taps[0] * center[0][x];
        for (int d = 1; d <= b->radius; d++)
            out[x] += b->taps[d] * (center[-d][x] + center[d][x]);
    }
}

/* `line` has room for the radius on both sides. */
static void blur_row(const blur *b, int64_t y, float *line, const float *zeros) {
    const float *lines[2 * MAX_RADIUS + 1] = {0};
    for (int d = -b->radius; d <= b->radius; d++) {
        int64_t from = source_index(b, y + d, b->height);
        lines[b->radius + d] = from < 0 ? zeros : b->src + from * b->width;
    }
    weigh_lines(line, lines, b);
    for (int d = -b->radius; d <= b->radius; d++) {
        int64_t x = d < 0 ? d : b->width - 1 + d, from = source_index(b, x, b->width);
        line[x] = from < 0 ? 0 : line[from];
        lines[b->radius + d] = line + d;
    }
    weigh_lines(b->dst + y * b->width, lines, b);
}

static bool run_gaussian(const reference_call *call) {
    const char *border = reference_text(call, "BORDER");
    blur b = {
        .width = (int64_t)reference_number(call, "width"),
        .height = (int64_t)reference_number(call, "height"),
        .radius = (int)fmin(fmax(reference_number(call, "RADIUS"), 0), MAX_RADIUS),
        .clamps = strcmp(border, "CLAMP") == 0,
        .pads_with_zeros = strcmp(border, "ZERO") == 0,
        .src = reference_buffer(call, "src"),
        .dst = reference_buffer(call, "dst"),
    };
    make_taps(&b, reference_number(call, "sigma"));
    bool ok = true;
#pragma omp parallel reduction(&& : ok)
    {
        float *zeros = calloc(2 * (size_t)(b.width + b.radius), sizeof *zeros);
        ok = zeros != NULL;
#pragma omp for schedule(static)
        for (int64_t y = 0; y < b.height; y++)
            if (zeros)
                blur_row(&b, y, zeros + b.width + b.radius, zeros);
        free(zeros);
    }
    return ok;
}

const reference_function gaussian_reference = {"gaussian", run_gaussian};
