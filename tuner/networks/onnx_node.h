/* One operator of an ONNX graph, and what is known of its tensors. */
#pragma once

#include "tuner/networks/network.h"
#include "tuner/networks/protobuf.h"

#include <string.h>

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

typedef struct slicing {
    numbers shape; /* of the result */
    double starts[MAX_NUMBERS], steps[MAX_NUMBERS];
} slicing;

static inline void numbers_add(numbers *list, double number) {
    if (list->count == MAX_NUMBERS)
        list->is_known = false;
    else
        list->at[list->count++] = number;
}

static inline double numbers_item(numbers list, int index, double otherwise) {
    return index < list.count ? list.at[index] : otherwise;
}

static inline double numbers_product(numbers list, int first, int end) {
    double all = 1;
    for (int i = first; i < end; i++)
        all *= list.at[i];
    return all;
}

/* A negative axis counts from the end. */
static inline bool find_axis(double axis, int rank, int *out) {
    axis += axis < 0 ? rank : 0;
    *out = axis >= 0 && axis < rank ? (int)axis : 0;
    return axis >= 0 && axis < rank;
}

static inline bool node_is(const node *n, const char *type) {
    return strcmp(n->type, type) == 0;
}

static inline bool node_has_input(const node *n, int index) {
    return index < n->input_count && n->inputs[index];
}

/* onnx_values.c */
bool onnx_type_is_integer(double type);
tensor onnx_read_tensor(message fields);
/* Unknown if it is absent. */
numbers node_attribute(const node *n, const char *name);
/* An attribute in early versions of an operator, and an input in later ones. Empty if neither. */
numbers node_operand(const node *n, const char *name, int index);
double node_number(const node *n, const char *name, double otherwise);
bool node_text_is(const node *n, const char *name, const char *wanted);
tensor node_read_constant(const node *n);

/* onnx_shapes.c: output `index` of the node, whose shape is unknown if that cannot be worked out.
 */
tensor node_infer(const node *n, int index);
/* Of a two-dimensional Conv whose input and weights have known shapes. */
bool node_read_convolution(const node *n, convolution *out);
bool node_read_slice(const node *n, slicing *out);
/* Reorders a number for each axis as a Transpose does. */
bool node_permute(const node *n, numbers *by_axis);
/* Those that a Shape gives. */
numbers node_read_lengths(const node *n);

/* onnx_folding.c: fills in the values of an output whose shape is known, where it can. */
void node_fold(const node *n, tensor *out);
