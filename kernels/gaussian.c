/* The Gaussian blur, a row at a time: down the columns into one padded line, then along it. */
#include "base/simd.h"
#include "kernels/border.h"
#include "kernels/frame.h"
#include "kernels/references.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RADIUS = 32, LANES = 8, RUN = 32 /* pixels whose sums stay in registers */ };

/* Spelt out, because compilers keep the sums of the plain loop in memory. */
typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

typedef struct blur {
    frame src, dst;
    int64_t length; /* of a row, in samples */
    int radius;
    bool clamps, pads_with_zeros;
    float taps[MAX_RADIUS + 1]; /* by distance */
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
    for (; x + RUN <= b->length; x += RUN) {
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
    for (; x < b->length; x++) {
        out[x] = b->taps[0] * center[0][x];
        for (int d = 1; d <= b->radius; d++)
            out[x] += b->taps[d] * (center[-d][x] + center[d][x]);
    }
}

/* One thread's memory. */
typedef struct scratch {
    float *zeros, *out;
    float *line;   /* with room for the radius on both sides */
    float *levels; /* of integers: the rows in reach, each at its y modulo their number */
    int64_t held[2 * MAX_RADIUS + 1]; /* the y of each, plus 1 */
} scratch;

static const float *source_row(const blur *b, int64_t y, scratch *own) {
    if (y < 0)
        return own->zeros;
    if (b->src.sample_bytes == sizeof(float))
        return frame_row(&b->src, y);
    int64_t place = y % (2 * b->radius + 1);
    float *levels = own->levels + place * b->length;
    if (own->held[place] != y + 1)
        frame_read_row(&b->src, y, levels);
    own->held[place] = y + 1;
    return levels;
}

static void blur_row(const blur *b, int64_t y, scratch *own) {
    const float *lines[2 * MAX_RADIUS + 1] = {0};
    const int64_t width = b->src.width, channels = b->src.channels;
    for (int d = -b->radius; d <= b->radius; d++)
        lines[b->radius + d] = source_row(b, source_index(b, y + d, b->src.height), own);
    weigh_lines(own->line, lines, b);
    for (int d = -b->radius; d <= b->radius; d++) {
        int64_t x = d < 0 ? d : width - 1 + d, from = source_index(b, x, width);
        for (int c = 0; c < channels; c++)
            own->line[x * channels + c] = from < 0 ? 0 : own->line[from * channels + c];
        lines[b->radius + d] = own->line + d * channels;
    }
    bool is_float = b->dst.sample_bytes == sizeof(float);
    weigh_lines(is_float ? frame_row(&b->dst, y) : own->out, lines, b);
    if (!is_float)
        frame_write_row(&b->dst, y, own->out);
}

/* Free its `zeros`, which is NULL if memory ran out. */
static scratch make_scratch(const blur *b) {
    int64_t margin = (int64_t)b->radius * b->src.channels;
    int64_t rows = b->src.sample_bytes == sizeof(float) ? 2 : 2 * b->radius + 4;
    scratch own = {.zeros = calloc((size_t)(rows * b->length + 2 * margin), sizeof(float))};
    if (!own.zeros)
        return own;
    own.line = own.zeros + b->length + margin;
    own.out = own.line + b->length + margin;
    own.levels = rows > 2 ? own.out + b->length : NULL;
    return own;
}

static bool run_gaussian(const reference_call *call) {
    const char *border = reference_text(call, "BORDER");
    blur b = {
        .src = frame_of(call, "src", sizeof(float)),
        .dst = frame_of(call, "dst", sizeof(float)),
        .radius = (int)fmin(fmax(reference_number(call, "RADIUS"), 0), MAX_RADIUS),
        .clamps = strcmp(border, "CLAMP") == 0,
        .pads_with_zeros = strcmp(border, "ZERO") == 0,
    };
    b.length = b.src.width * b.src.channels;
    make_taps(&b, reference_number(call, "sigma"));
    bool ok = true;
#pragma omp parallel reduction(&& : ok)
    {
        scratch own = make_scratch(&b);
        ok = own.zeros != NULL;
#pragma omp for schedule(static)
        for (int64_t y = 0; y < b.src.height; y++)
            if (own.zeros)
                blur_row(&b, y, &own);
        free(own.zeros);
    }
    return ok;
}

const reference_function gaussian_reference = {"gaussian", run_gaussian};
