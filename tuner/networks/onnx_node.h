/* One operator of an ONNX graph, and what is known of its tensors. */
#pragma once

#include "tuner/networks/network.h"
#include "tuner/networks/protobuf.h"

enum { MAX_NUMBERS = 16, MAX_OPERANDS = 256 };

/* A shape, an attribute, or a small tensor's contents. Doubles, so that nothing overflows. */
typedef struct numbers {
    bool is_known;
    int count;
    double at[MAX_NUMBERS];
} numbers;

typedef struct tensor {
    numbers shape;
    numbers values; /* models compute sizes in small tensors */
    bool is_integer;
    const char *lost_at; /* why the shape is unknown */
} tensor;

typedef struct node {
    message fields;
    char type[64];
    const tensor *inputs[MAX_OPERANDS]; /* NULL where one is left out */
    int input_count, output_count;
} node;

static inline void numbers_add(numbers *list, double number) {
    if (list->count == MAX_NUMBERS)
        list->is_known = false;
    else
        list->at[list->count++] = number;
}

/* onnx_values.c */
tensor onnx_read_tensor(message fields);
/* Unknown if it is absent. */
numbers node_attribute(const node *n, const char *name);
double node_number(const node *n, const char *name, double otherwise);
bool node_text_is(const node *n, const char *name, const char *wanted);
tensor node_read_constant(const node *n);

/* onnx_shapes.c: output `index` of the node, whose shape is unknown if that cannot be worked out.
 */
tensor node_infer(const node *n, int index);
/* Of a two-dimensional Conv whose input and weights have known shapes. */
bool node_read_convolution(const node *n, convolution *out);
