/* A neural network's file, as a suite of conv2d problems. */
#pragma once

#include "base/map.h"
#include "tuner/space/space.h"

enum { NETWORK_MAX_LAYERS = 100000, NETWORK_MAX_CONVOLUTIONS = 1000 /* distinct ones */ };

typedef struct left_out {
    const char *kind, *cause; /* the cause is "" for what is no convolution */
    const char *first_layer;
    size_t count;
} left_out;

typedef struct network {
    arena *memory;
    double input_width, input_height; /* in place of the file's; 0 keeps that */
    suite convolutions;               /* the distinct ones, each weighted by its count */
    left_out *others;
    size_t other_count;
    map places; /* of both, in their lists, while the file is read */
} network;

/* Reads a Darknet .cfg or an ONNX model. The caller has set the first three fields. */
bool network_read(const char *path, network *out, kerf_error *err);
bool network_parse(const uint8_t *data, size_t bytes, const char *path, network *out,
                   kerf_error *err);
/* A line on the whole, and one for each cause for which convolutions are left out. */
void network_describe(const network *in, text *out);

/* ---- For the readers ---- */

/* Pairs are down, then across. */
typedef struct convolution {
    double batch, channels, filters, groups;
    double length[2], size[2], stride[2], dilation[2], pad[2], pad_end[2];
} convolution;

/* Or leaves it out, if its two axes differ. */
bool network_add(network *all, const char *kind, const char *layer, const convolution *c,
                 kerf_error *err);
bool network_leave_out(network *all, const char *kind, const char *layer, const char *cause,
                       kerf_error *err);

/* `source` is cut up. */
bool darknet_read(char *source, network *out, kerf_error *err);
bool onnx_read(const uint8_t *data, size_t bytes, network *out, kerf_error *err);
