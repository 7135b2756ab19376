/* conv2d as a matrix product. The output's pixels are taken a panel at a time: the inputs under
 * them are gathered into rows, one per weight of a filter, which all the filters then share. */
#include "base/simd.h"
#include "kernels/references.h"
#include "tuner/space/element.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The sums of FILTERS filters over a PANEL of pixels fill 12 of AVX2's 16 registers. */
enum { PANEL = 24, FILTERS = 4 };

typedef struct {
    int64_t width, height, size, stride, pad, dilation;
    int64_t channels, filters;        /* of one group */
    int64_t groups, instances;        /* an instance is one group of one image */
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
        left[i] = (first_pixel + i) % l->out_width * l->stride - l->pad;
        top[i] = (first_pixel + i) / l->out_width * l->stride - l->pad;
    }
    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t at[PANEL]; /* within a channel; -1 in the padding */
        bool one_run = true;
        for (int i = 0; i < PANEL; i++) {
            int64_t x = left[i] + tap % l->size * l->dilation,
                    y = top[i] + tap / l->size * l->dilation;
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

/* Inlined for a constant `count` of filters. */
static inline __attribute__((always_inline)) void multiply_some(float (*panel)[PANEL],
                                                                const layer *l, int64_t first_pixel,
                                                                int64_t first_filter, int count) {
    const float *weights[FILTERS];
    float sums[FILTERS][PANEL] = {0};
    for (int k = 0; k < FILTERS; k++)
        weights[k] = l->weights + smaller(first_filter + k, l->filters - 1) * l->depth;
    for (int64_t row = 0; row < l->depth; row++) {
#pragma GCC unroll 4
        for (int k = 0; k < count; k++) {
#pragma omp simd
            for (int i = 0; i < PANEL; i++)
                sums[k][i] += weights[k][row] * panel[row][i];
        }
    }
    for (int64_t k = 0; k < smaller(FILTERS, l->filters - first_filter); k++) {
        float *to = l->output + (first_filter + k) * l->pixels + first_pixel;
        for (int64_t i = 0; i < smaller(PANEL, l->pixels - first_pixel); i++) {
            float sum = sums[k][i] + l->bias[first_filter + k];
            to[i] = sum * (sum < 0 ? l->slope : 1);
        }
    }
}

WIDEST_VECTORS static void multiply(float (*panel)[PANEL], const layer *l, int64_t first_pixel,
                                    int64_t first_filter) {
    if (l->filters == 1)
        multiply_some(panel, l, first_pixel, first_filter, 1);
    else
        multiply_some(panel, l, first_pixel, first_filter, FILTERS);
}

/* A copy of an earlier space lacks some settings. */
static int64_t setting(const reference_call *call, const char *name, int64_t otherwise) {
    double number = reference_number(call, name);
    return isnan(number) ? otherwise : (int64_t)number;
}

static layer read_layer(const reference_call *call) {
    layer l = {.width = setting(call, "width", 1),
               .height = setting(call, "height", 1),
               .size = setting(call, "KERNEL_SIZE", 1),
               .stride = setting(call, "STRIDE", 1),
               .dilation = setting(call, "DILATION", 1),
               .groups = setting(call, "GROUPS", 1),
               .slope = (float)reference_number(call, "slope"),
               .input = reference_buffer(call, "input"),
               .weights = reference_buffer(call, "weights"),
               .bias = reference_buffer(call, "bias"),
               .output = reference_buffer(call, "output")};
    l.channels = setting(call, "channels", 1) / l.groups;
    l.filters = setting(call, "filters", 1) / l.groups;
    l.instances = setting(call, "BATCH", 1) * l.groups;
    l.pad = setting(call, "PADDING", l.size / 2 * l.dilation);
    int64_t gain = l.pad + setting(call, "END_PADDING", l.pad) - (l.size - 1) * l.dilation - 1;
    l.out_width = (l.width + gain) / l.stride + 1;
    l.pixels = l.out_width * ((l.height + gain) / l.stride + 1);
    l.depth = l.channels * l.size * l.size;
    return l;
}

static layer instance_of(const layer *whole, int64_t index) {
    layer own = *whole;
    own.input += index * own.channels * own.height * own.width;
    own.output += index * own.filters * own.pixels;
    own.weights += index % own.groups * own.filters * own.depth;
    own.bias += index % own.groups * own.filters;
    return own;
}

static bool convolve(const layer *l) {
    const int64_t panels = (l->pixels + PANEL - 1) / PANEL;
    bool ok = true;
#pragma omp parallel reduction(&& : ok)
    {
        float(*panel)[PANEL] = aligned_alloc(32, (size_t)l->depth * sizeof *panel);
        int64_t gathered = -1, pixel = 0;
        layer own = *l;
        ok = panel != NULL;
#pragma omp for collapse(2) schedule(static)
        for (int64_t i = 0; i < l->instances * panels; i++) {
            for (int64_t filter = 0; filter < l->filters; filter += FILTERS) {
                if (!panel)
                    continue;
                if (gathered != i) {
                    own = instance_of(l, i / panels);
                    pixel = i % panels * PANEL;
                    gather(panel, &own, pixel);
                }
                gathered = i;
                multiply(panel, &own, pixel, filter);
            }
        }
        free(panel);
    }
    return ok;
}

/* Points *halves at its elements as floats, in `room`, and returns the room after them. */
static float *widen(const float **halves, int64_t count, float *room) {
    const uint16_t *from = (const uint16_t *)*halves;
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++)
        room[i] = (float)element_load(TYPE_F16, from + i);
    *halves = room;
    return room + count;
}

static bool convolve_halves(layer l) {
    int64_t inputs = l.instances * l.channels * l.height * l.width, filters = l.groups * l.filters;
    int64_t outputs = l.instances * l.filters * l.pixels;
    float *floats = malloc((size_t)(inputs + filters * (l.depth + 1) + outputs) * sizeof *floats);
    if (!floats)
        return false;
    uint16_t *output = (uint16_t *)l.output;
    float *room = widen(&l.input, inputs, floats);
    room = widen(&l.weights, filters * l.depth, room);
    l.output = widen(&l.bias, filters, room);
    bool ok = convolve(&l);
#pragma omp parallel for
    for (int64_t i = 0; i < outputs; i++)
        element_store(TYPE_F16, output + i, value_real(l.output[i]));
    free(floats);
    return ok;
}

static bool run(const reference_call *call) {
    const layer l = read_layer(call);
    return strcmp(reference_text(call, "TYPE"), "f16") == 0 ? convolve_halves(l) : convolve(&l);
}

const reference_function conv2d_reference = {"conv2d", run};
