/* The numbers in ONNX's attributes and tensors. Field numbers are those of onnx.proto. */
#include "tuner/networks/onnx_node.h"
#include "tuner/space/element.h"

#include <string.h>

enum { NODE_ATTRIBUTE = 5 };
enum {
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_FLOAT,
    ATTRIBUTE_INT,
    ATTRIBUTE_STRING,
    ATTRIBUTE_TENSOR,
    ATTRIBUTE_FLOATS = 7,
    ATTRIBUTE_INTS
};
enum {
    TENSOR_DIMS = 1,
    TENSOR_TYPE,
    TENSOR_FLOATS = 4,
    TENSOR_INT32S,
    TENSOR_INT64S = 7,
    TENSOR_RAW = 9
};
enum { ONNX_FLOAT = 1, ONNX_INT32 = 6, ONNX_INT64, ONNX_FLOAT16 = 10 };

/* A list may be packed, or be a field for each item. */
static void add_integers(message fields, uint64_t number, numbers *out) {
    for (field f; out->is_known && message_find(&fields, number, &f);) {
        if (f.is_varint)
            numbers_add(out, (double)(int64_t)f.varint);
        for (uint64_t item; out->is_known && message_take_varint(&f.bytes, &item);)
            numbers_add(out, (double)(int64_t)item);
    }
}

static void add_elements(message fields, uint64_t number, element_type type, numbers *out) {
    for (field f; message_find(&fields, number, &f);)
        for (size_t i = 0; out->is_known && i < message_length(f.bytes) / type_bytes(type); i++)
            numbers_add(out, element_load(type, f.bytes.at + i * type_bytes(type)));
}

bool onnx_type_is_integer(double type) {
    return type == ONNX_INT32 || type == ONNX_INT64;
}

tensor onnx_read_tensor(message fields) {
    static const element_type types[] = {[ONNX_FLOAT] = TYPE_F32,
                                         [ONNX_INT32] = TYPE_I32,
                                         [ONNX_INT64] = TYPE_I64,
                                         [ONNX_FLOAT16] = TYPE_F16};
    uint64_t type = message_get(fields, TENSOR_TYPE).varint;
    tensor out = {.shape.is_known = true, .is_integer = onnx_type_is_integer((double)type)};
    add_integers(fields, TENSOR_DIMS, &out.shape);
    double elements = numbers_product(out.shape, 0, out.shape.count);
    if (elements > MAX_NUMBERS || !(out.is_integer || type == ONNX_FLOAT || type == ONNX_FLOAT16))
        return out;
    out.values.is_known = true;
    add_elements(fields, TENSOR_RAW, types[type], &out.values);
    add_elements(fields, TENSOR_FLOATS, TYPE_F32, &out.values);
    if (out.is_integer)
        add_integers(fields, type == ONNX_INT32 ? TENSOR_INT32S : TENSOR_INT64S, &out.values);
    out.values.is_known &= out.values.count == elements;
    return out;
}

static bool is_text(message bytes, const char *wanted) {
    return message_length(bytes) == strlen(wanted) && memcmp(bytes.at, wanted, strlen(wanted)) == 0;
}

/* Empty if there is none. */
static message find_attribute(const node *n, const char *name) {
    message fields = n->fields;
    for (field f; message_find(&fields, NODE_ATTRIBUTE, &f);)
        if (is_text(message_get(f.bytes, ATTRIBUTE_NAME).bytes, name))
            return f.bytes;
    return (message){0};
}

numbers node_attribute(const node *n, const char *name) {
    message fields = find_attribute(n, name);
    numbers out = {.is_known = fields.at != NULL};
    add_integers(fields, ATTRIBUTE_INT, &out);
    add_integers(fields, ATTRIBUTE_INTS, &out);
    add_elements(fields, ATTRIBUTE_FLOAT, TYPE_F32, &out);
    add_elements(fields, ATTRIBUTE_FLOATS, TYPE_F32, &out);
    return out;
}

numbers node_operand(const node *n, const char *name, int index) {
    numbers attribute = node_attribute(n, name);
    if (attribute.is_known)
        return attribute;
    return node_has_input(n, index) ? n->inputs[index]->values : (numbers){.is_known = true};
}

double node_number(const node *n, const char *name, double otherwise) {
    numbers found = node_attribute(n, name);
    return found.is_known ? found.at[0] : otherwise;
}

bool node_text_is(const node *n, const char *name, const char *wanted) {
    return is_text(message_get(find_attribute(n, name), ATTRIBUTE_STRING).bytes, wanted);
}

tensor node_read_constant(const node *n) {
    static const char *const names[] = {"value_int", "value_ints", "value_float", "value_floats"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        numbers values = node_attribute(n, names[i]);
        if (values.is_known)
            return (tensor){
                .shape = {true, (int)i % 2, {values.count}}, .values = values, .is_integer = i < 2};
    }
    message fields = message_get(find_attribute(n, "value"), ATTRIBUTE_TENSOR).bytes;
    return fields.at ? onnx_read_tensor(fields) : (tensor){0};
}
