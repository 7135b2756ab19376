/* The contents of small tensors. Exporters compute paddings and sizes in them, inside the graph. */
#include "tuner/networks/onnx_node.h"

#include <math.h>

/* Gets the output with its shape, and returns its values. */
typedef numbers folding_rule(const node *n, const tensor *out);

static const numbers UNKNOWN = {0};

static numbers values_of(const node *n, int index) {
    return node_has_input(n, index) ? n->inputs[index]->values : UNKNOWN;
}

/* ---- Rearranging ---- */

static numbers dense_strides(numbers shape) {
    numbers strides = shape;
    for (int axis = 0; axis < shape.count; axis++)
        strides.at[axis] = numbers_product(shape, axis + 1, shape.count);
    return strides;
}

/* A tensor of that shape, whose elements lie `strides` apart in `from`. */
static numbers pick(numbers from, numbers shape, double first, numbers strides) {
    numbers out = {.is_known = from.is_known};
    for (int i = 0; out.is_known && i < numbers_product(shape, 0, shape.count); i++) {
        double at = first;
        for (int axis = shape.count - 1, rest = i; axis >= 0; axis--) {
            at += rest % (int)shape.at[axis] * strides.at[axis];
            rest /= (int)shape.at[axis];
        }
        if (!(at >= 0 && at < from.count))
            return UNKNOWN;
        numbers_add(&out, from.at[(int)at]);
    }
    return out;
}

static numbers broadcast_input(const node *n, int index, numbers shape) {
    if (!node_has_input(n, index))
        return UNKNOWN;
    numbers own = n->inputs[index]->shape, dense = dense_strides(own), strides = {0};
    for (int back = 1; back <= own.count && back <= shape.count; back++)
        if (own.at[own.count - back] != 1)
            strides.at[shape.count - back] = dense.at[own.count - back];
    return pick(values_of(n, index), shape, 0, strides);
}

static numbers expand(const node *n, const tensor *out) {
    return broadcast_input(n, 0, out->shape);
}

static numbers slice(const node *n, const tensor *out) {
    slicing cut;
    if (!node_read_slice(n, &cut))
        return UNKNOWN;
    numbers strides = dense_strides(n->inputs[0]->shape);
    double first = 0;
    for (int axis = 0; axis < strides.count; axis++) {
        first += cut.starts[axis] * strides.at[axis];
        strides.at[axis] *= cut.steps[axis];
    }
    return pick(values_of(n, 0), out->shape, first, strides);
}

static numbers transpose(const node *n, const tensor *out) {
    numbers strides = dense_strides(n->inputs[0]->shape);
    return node_permute(n, &strides) ? pick(values_of(n, 0), out->shape, 0, strides) : UNKNOWN;
}

static numbers concatenate(const node *n, const tensor *out) {
    numbers all = {.is_known = out->shape.count == 1 || node_number(n, "axis", 1) == 0};
    for (int i = 0; i < n->input_count; i++) {
        numbers more = values_of(n, i);
        all.is_known &= more.is_known;
        for (int k = 0; k < more.count; k++)
            numbers_add(&all, more.at[k]);
    }
    return all;
}

static numbers gather(const node *n, const tensor *out) {
    (void)out;
    numbers data = values_of(n, 0), indices = values_of(n, 1);
    numbers taken = {.is_known = data.is_known && indices.is_known};
    for (int i = 0, at; i < indices.count; i++) {
        if (n->inputs[0]->shape.count != 1 || !find_axis(indices.at[i], data.count, &at))
            return UNKNOWN;
        numbers_add(&taken, data.at[at]);
    }
    return taken;
}

/* ---- Making ---- */

static numbers take_shape(const node *n, const tensor *out) {
    (void)out;
    return node_read_lengths(n);
}

static numbers repeat_constant(const node *n, const tensor *out) {
    numbers given = node_read_constant(n).values, zero = {.is_known = true, .count = 1};
    return pick(given.is_known ? given : zero, out->shape, 0, (numbers){0});
}

/* ---- Arithmetic ---- */

static numbers convert(const node *n, const tensor *out) {
    numbers all = values_of(n, 0);
    for (double *v = all.at; v < all.at + all.count; v++) {
        if (node_is(n, "Floor"))
            *v = floor(*v);
        else if (node_is(n, "Ceil"))
            *v = ceil(*v);
        else if (node_is(n, "Neg"))
            *v = -*v;
        else if (out->is_integer)
            *v = trunc(*v);
    }
    return all;
}

static numbers clip(const node *n, const tensor *out) {
    (void)out;
    numbers all = values_of(n, 0);
    numbers least = node_operand(n, "min", 1), most = node_operand(n, "max", 2);
    for (double *v = all.at; v < all.at + all.count; v++)
        *v = fmin(fmax(*v, numbers_item(least, 0, -INFINITY)), numbers_item(most, 0, INFINITY));
    return least.is_known && most.is_known ? all : UNKNOWN;
}

static double calculate(const node *n, double a, double b) {
    if (node_is(n, "Add") || node_is(n, "Sub"))
        return node_is(n, "Add") ? a + b : a - b;
    if (node_is(n, "Mul") || node_is(n, "Div"))
        return node_is(n, "Mul") ? a * b : a / b;
    if (node_is(n, "Max") || node_is(n, "Min"))
        return node_is(n, "Max") ? fmax(a, b) : fmin(a, b);
    if (node_is(n, "Mod")) /* without `fmod`, a remainder has the divisor's sign */
        return node_number(n, "fmod", 0) ? fmod(a, b) : a - floor(a / b) * b;
    return a == b;
}

static numbers combine(const node *n, const tensor *out) {
    numbers all = broadcast_input(n, 0, out->shape);
    for (int input = 1; input < n->input_count; input++) {
        numbers other = broadcast_input(n, input, out->shape);
        all.is_known &= other.is_known;
        for (int i = 0; i < all.count; i++) {
            double result = calculate(n, all.at[i], other.at[i]);
            all.at[i] = out->is_integer ? trunc(result) : result;
            all.is_known &= isfinite(result);
        }
    }
    return all;
}

static numbers choose(const node *n, const tensor *out) {
    numbers all = broadcast_input(n, 0, out->shape);
    numbers yes = broadcast_input(n, 1, out->shape), no = broadcast_input(n, 2, out->shape);
    for (int i = 0; i < all.count; i++)
        all.at[i] = all.at[i] ? yes.at[i] : no.at[i];
    return yes.is_known && no.is_known ? all : UNKNOWN;
}

static numbers multiply_all(const node *n, const tensor *out) {
    (void)out;
    numbers all = values_of(n, 0);
    return (numbers){all.is_known, 1, {numbers_product(all, 0, all.count)}};
}

static const struct {
    folding_rule *rule;
    const char *types;
} RULES[] = {
    {convert, "Identity Reshape Flatten Squeeze Unsqueeze Cast Floor Ceil Neg"},
    {expand, "Expand"},
    {slice, "Slice"},
    {transpose, "Transpose"},
    {concatenate, "Concat"},
    {gather, "Gather"},
    {take_shape, "Shape"},
    {repeat_constant, "ConstantOfShape"},
    {clip, "Clip"},
    {combine, "Add Sub Mul Div Max Min Mod Equal"},
    {choose, "Where"},
    {multiply_all, "ReduceProd"},
};

static bool gives_integers(const node *n) {
    if (node_is(n, "Cast"))
        return onnx_type_is_integer(node_number(n, "to", 0));
    if (node_is(n, "ConstantOfShape"))
        return node_read_constant(n).is_integer;
    int typed = node_is(n, "Where") ? 1 : 0;
    return node_is(n, "Shape") || (node_has_input(n, typed) && n->inputs[typed]->is_integer);
}

void node_fold(const node *n, tensor *out) {
    double elements = numbers_product(out->shape, 0, out->shape.count);
    out->is_integer = gives_integers(n);
    out->values = UNKNOWN;
    for (size_t i = 0; elements <= MAX_NUMBERS && i < COUNT_OF(RULES); i++)
        if (word_is_among(n->type, RULES[i].types))
            out->values = RULES[i].rule(n, out);
    if (!out->values.is_known || out->values.count != elements)
        out->values = UNKNOWN;
}
