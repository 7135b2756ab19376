/* conv2d as a matrix product. The output's pixels are taken a panel at a time: the inputs under
 * them are gathered into rows, one per weight of a filter, which all the filters then share. */
#include "base/simd.h"
#include "kernels/references.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The sums of FILTERS filters over a PANEL of pixels fill 12 of AVX2's 16 registers. */
enum { PANEL = 24, FILTERS = 4 };

typedef struct {
    int64_t width, height, channels, filters, size, stride;
    int64_t out_width, pixels, depth; /* depth: the weights of one filter */
    float slope;
    const float *input, *weights, *bias;
    float *output;
} layer;

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static void gather(float (*panel)[PANEL], const layer *l, int64_t first_pixel) {
    const int64_t taps = l->size * l->size;
    int64_t left[PANEL], top[PANEL];
    for (int i = 0; i < PANEL; i++) {
        left[i] = (first_pixel + i) % l->out_width * l->stride - l->size / 2;
        top[i] = (first_pixel + i) / l->out_width * l->stride - l->size / 2;
    }
    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t at[PANEL]; /* within a channel; -1 in the padding */
        bool one_run = true;
        for (int i = 0; i < PANEL; i++) {
            int64_t x = left[i] + tap % l->size, y = top[i] + tap / l->size;
            at[i] = x >= 0 && x < l->width && y >= 0 && y < l->height ? y * l->width + x : -1;
            one_run &= at[i] >= 0 && at[i] == at[0] + i;
        }
        for (int64_t channel = 0; channel < l->channels; channel++) {
            const float *plane = l->input + channel * l->height * l->width;
            float *row = panel[channel * taps + tap];
            if (one_run)
                memcpy(row, plane + at[0], sizeof *panel);
            else
                for (int i = 0; i < PANEL; i++)
                    row[i] = at[i] < 0 ? 0 : plane[at[i]];
        }
    }
}

WIDEST_VECTORS static void multiply(float (*panel)[PANEL], const layer *l, int64_t first_pixel,
                                    int64_t first_filter) {
    const float *weights[FILTERS];
    float sums[FILTERS][PANEL] = {0};
    for (int k = 0; k < FILTERS; k++)
        weights[k] = l->weights + smaller(first_filter + k, l->filters - 1) * l->depth;
    for (int64_t row = 0; row < l->depth; row++) {
#pragma GCC unroll 4
        for (int k = 0; k < FILTERS; k++) {
#pragma omp simd
            for (int i = 0; i < PANEL; i++)
                sums[k][i] += weights[k][row] * panel[row][i];
        }
    }
    for (int64_t k = 0; k < smaller(FILTERS, l->filters - first_filter); k++) {
        float *to = l->output + (first_filter + k) * l->pixels + first_pixel;
        for (int64_t i = 0; i < smaller(PANEL, l->pixels - first_pixel); i++) {
            float value = sums[k][i] + l->bias[first_filter + k];
            to[i] = value * (value < 0 ? l->slope : 1);
        }
    }
}

static layer read_layer(const reference_call *call) {
    layer l = {.width = (int64_t)reference_number(call, "width"),
               .height = (int64_t)reference_number(call, "height"),
               .channels = (int64_t)reference_number(call, "channels"),
               .filters = (int64_t)reference_number(call, "filters"),
               .size = (int64_t)reference_number(call, "KERNEL_SIZE"),
               .stride = (int64_t)reference_number(call, "STRIDE"),
               .slope = (float)reference_number(call, "slope"),
               .input = reference_buffer(call, "input"),
               .weights = reference_buffer(call, "weights"),
               .bias = reference_buffer(call, "bias"),
               .output = reference_buffer(call, "output")};
    l.out_width = (l.width + l.size / 2 * 2 - l.size) / l.stride + 1;
    l.pixels = l.out_width * ((l.height + l.size / 2 * 2 - l.size) / l.stride + 1);
    l.depth = l.channels * l.size * l.size;
    return l;
}

static bool run(const reference_call *call) {
    const layer l = read_layer(call);
    bool ok = true;
#pragma omp parallel reduction(&& : ok)
    {
        float(*panel)[PANEL] = aligned_alloc(32, (size_t)l.depth * sizeof *panel);
        int64_t gathered = -1;
        ok = panel != NULL;
#pragma omp for collapse(2) schedule(static)
        for (int64_t pixel = 0; pixel < l.pixels; pixel += PANEL) {
            for (int64_t filter = 0; filter < l.filters; filter += FILTERS) {
                if (!panel)
                    continue;
                if (gathered != pixel)
                    gather(panel, &l, pixel);
                gathered = pixel;
                multiply(panel, &l, pixel, filter);
            }
        }
        free(panel);
    }
    return ok;
}

const reference_function conv2d_reference = {"conv2d", run};
