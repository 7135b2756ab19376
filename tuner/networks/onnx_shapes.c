/* The shapes of ONNX operators' outputs, as its operator documents define them. Each rule gets the
 * first input's shape in `out`, and returns whether it could work out the result. */
#include "tuner/networks/onnx_node.h"

#include <math.h>

typedef bool shape_rule(const node *n, numbers *out);

static const numbers UNKNOWN = {0}, EMPTY = {.is_known = true};

static numbers shape_of(const node *n, int index) {
    return node_has_input(n, index) ? n->inputs[index]->shape : UNKNOWN;
}

static bool lists_axis(numbers axes, int axis, int rank) {
    for (int i = 0; i < axes.count; i++)
        if (axes.at[i] == axis || axes.at[i] == axis - rank)
            return true;
    return false;
}

static bool keep_shape(const node *n, numbers *out) {
    (void)n;
    (void)out;
    return true;
}

static void broadcast(numbers *shape, numbers other) {
    numbers both = {shape->is_known && other.is_known,
                    shape->count > other.count ? shape->count : other.count,
                    {0}};
    for (int back = 1; back <= both.count; back++) {
        double own = back <= shape->count ? shape->at[shape->count - back] : 1;
        both.at[both.count - back] =
            own == 1 && back <= other.count ? other.at[other.count - back] : own;
    }
    *shape = both;
}

static bool combine(const node *n, numbers *out) {
    if (node_number(n, "broadcast", 0)) /* before version 7, the second is fitted to the first */
        return true;
    for (int i = 1; i < n->input_count; i++)
        broadcast(out, shape_of(n, i));
    return true;
}

/* Fills in all but the filters and the groups. */
static bool read_window(const node *n, numbers size, convolution *out) {
    numbers in = shape_of(n, 0), pads = node_attribute(n, "pads");
    bool extra_at_end = node_text_is(n, "auto_pad", "SAME_UPPER");
    *out = (convolution){.batch = in.at[0], .channels = in.at[1]};
    for (int i = 0; i < 2; i++) {
        out->length[i] = in.at[2 + i];
        out->size[i] = size.at[i];
        out->stride[i] = numbers_item(node_attribute(n, "strides"), i, 1);
        out->dilation[i] = size.at[i] == 1 ? 1 : numbers_item(node_attribute(n, "dilations"), i, 1);
        out->pad[i] = numbers_item(pads, i, 0);
        out->pad_end[i] = numbers_item(pads, 2 + i, 0);
        if (!extra_at_end && !node_text_is(n, "auto_pad", "SAME_LOWER"))
            continue;
        double reach = (ceil(out->length[i] / out->stride[i]) - 1) * out->stride[i] +
                       (size.at[i] - 1) * out->dilation[i] + 1;
        double both = fmax(reach - out->length[i], 0);
        out->pad[i] = extra_at_end ? floor(both / 2) : ceil(both / 2);
        out->pad_end[i] = both - out->pad[i];
    }
    return in.is_known && in.count == 4 && size.is_known && size.count == 2 &&
           out->stride[0] >= 1 && out->stride[1] >= 1;
}

bool node_read_convolution(const node *n, convolution *out) {
    numbers weights = shape_of(n, node_is(n, "QLinearConv") ? 3 : 1);
    bool ok = read_window(
        n, (numbers){weights.is_known, weights.count - 2, {weights.at[2], weights.at[3]}}, out);
    out->groups = node_number(n, "group", 1);
    out->filters = weights.at[0];
    out->channels = weights.at[1] * out->groups;
    return ok;
}

static double count_windows(const convolution *c, int axis, bool rounds_up) {
    double room = c->length[axis] + c->pad[axis] + c->pad_end[axis] -
                  (c->size[axis] - 1) * c->dilation[axis] - 1;
    double steps = rounds_up ? ceil(room / c->stride[axis]) : floor(room / c->stride[axis]);
    bool starts_in_padding = rounds_up && steps * c->stride[axis] >= c->length[axis] + c->pad[axis];
    return steps + !starts_in_padding;
}

static bool convolve(const node *n, numbers *out) {
    convolution c;
    bool ok = node_read_convolution(n, &c);
    *out = (numbers){
        true, 4, {c.batch, c.filters, count_windows(&c, 0, false), count_windows(&c, 1, false)}};
    return ok;
}

static bool convolve_backwards(const node *n, numbers *out) {
    convolution c;
    bool ok = node_read_convolution(n, &c);
    bool is_same =
        node_text_is(n, "auto_pad", "SAME_UPPER") || node_text_is(n, "auto_pad", "SAME_LOWER");
    out->at[1] = c.channels; /* its weights are [channel][filter] */
    for (int i = 0; i < 2; i++) {
        double length = c.stride[i] * (c.length[i] - 1) + (c.size[i] - 1) * c.dilation[i] + 1 +
                        numbers_item(node_attribute(n, "output_padding"), i, 0) - c.pad[i] -
                        c.pad_end[i];
        out->at[2 + i] = numbers_item(node_attribute(n, "output_shape"), i,
                                      is_same ? c.stride[i] * c.length[i] : length);
    }
    return ok;
}

static bool pool(const node *n, numbers *out) {
    convolution c;
    bool ok = read_window(n, node_attribute(n, "kernel_shape"), &c);
    bool rounds_up = node_number(n, "ceil_mode", 0) != 0;
    for (int i = 0; i < 2; i++)
        out->at[2 + i] = count_windows(&c, i, rounds_up);
    return ok;
}

static bool pool_whole(const node *n, numbers *out) {
    (void)n;
    for (int i = 2; i < out->count; i++)
        out->at[i] = 1;
    return true;
}

static bool reduce(const node *n, numbers *out) {
    numbers in = *out, axes = node_operand(n, "axes", 1);
    *out = EMPTY;
    for (int i = 0; i < in.count; i++) {
        bool is_reduced = axes.count == 0 || lists_axis(axes, i, in.count);
        if (!is_reduced || node_number(n, "keepdims", 1))
            numbers_add(out, is_reduced ? 1 : in.at[i]);
    }
    return axes.is_known;
}

static bool concatenate(const node *n, numbers *out) {
    int axis;
    bool ok = find_axis(node_number(n, "axis", 1), out->count, &axis);
    for (int i = 1; ok && i < n->input_count && (ok = shape_of(n, i).is_known); i++)
        out->at[axis] += shape_of(n, i).at[axis];
    return ok;
}

static bool split(const node *n, int index, numbers *out) {
    numbers lengths = node_operand(n, "split", 1);
    int axis;
    bool ok = lengths.is_known && find_axis(node_number(n, "axis", 0), out->count, &axis);
    if (ok) {
        double whole = out->at[axis], each = ceil(whole / n->output_count);
        out->at[axis] = numbers_item(lengths, index, fmin(each, whole - index * each));
    }
    return ok;
}

bool node_read_slice(const node *n, slicing *out) {
    numbers starts = node_operand(n, "starts", 1), ends = node_operand(n, "ends", 2),
            axes = node_operand(n, "axes", 3), steps = node_operand(n, "steps", 4);
    *out = (slicing){.shape = shape_of(n, 0)};
    for (int axis = 0; axis < out->shape.count; axis++)
        out->steps[axis] = 1;
    for (int i = 0, axis; i < starts.count; i++) {
        double stride = numbers_item(steps, i, 1), least = stride < 0 ? -1 : 0;
        if (stride == 0 || !find_axis(numbers_item(axes, i, i), out->shape.count, &axis))
            return false;
        double length = out->shape.at[axis];
        double start =
            fmin(fmax(starts.at[i] + (starts.at[i] < 0 ? length : 0), 0), length + least);
        double end = fmin(fmax(ends.at[i] + (ends.at[i] < 0 ? length : 0), least), length + least);
        out->shape.at[axis] = fmax(ceil((end - start) / stride), 0);
        out->starts[axis] = start;
        out->steps[axis] = stride;
    }
    return starts.is_known && ends.is_known && axes.is_known && steps.is_known;
}

static bool slice(const node *n, numbers *out) {
    slicing cut;
    bool ok = node_read_slice(n, &cut);
    *out = cut.shape;
    return ok;
}

static bool gather(const node *n, numbers *out) {
    numbers data = *out, indices = shape_of(n, 1);
    int axis;
    bool ok = find_axis(node_number(n, "axis", 0), data.count, &axis) && indices.is_known;
    *out = EMPTY;
    for (int i = 0; i < data.count; i++)
        for (int k = 0; k < (i == axis ? indices.count : 1); k++)
            numbers_add(out, i == axis ? indices.at[k] : data.at[i]);
    return ok;
}

static bool pad(const node *n, numbers *out) {
    numbers pads = node_operand(n, "pads", 1), axes = node_operand(n, "axes", 3);
    for (int i = 0, axis; i < pads.count / 2; i++)
        if (find_axis(numbers_item(axes, i, i), out->count, &axis))
            out->at[axis] += pads.at[i] + pads.at[pads.count / 2 + i];
    return pads.is_known && axes.is_known;
}

static bool resize(const node *n, numbers *out) {
    numbers sizes = node_operand(n, "sizes", 3),
            scales = node_operand(n, "scales", n->input_count == 2 ? 1 : 2);
    numbers given = sizes.count ? sizes : scales, axes = node_attribute(n, "axes");
    for (int i = 0, axis; i < given.count; i++)
        if (find_axis(numbers_item(axes, i, i), out->count, &axis))
            out->at[axis] = sizes.count ? sizes.at[i] : floor(out->at[axis] * scales.at[i]);
    return sizes.is_known && given.is_known && given.count;
}

static bool reshape(const node *n, numbers *out) {
    numbers in = *out;
    *out = node_operand(n, "shape", 1);
    for (int i = 0; i < out->count; i++)
        out->at[i] = out->at[i] == 0 ? numbers_item(in, i, 0) : out->at[i];
    for (int i = 0; i < out->count; i++)
        if (out->at[i] == -1)
            out->at[i] = numbers_product(in, 0, in.count) / -numbers_product(*out, 0, out->count);
    return numbers_product(in, 0, in.count) == numbers_product(*out, 0, out->count);
}

static bool flatten(const node *n, numbers *out) {
    numbers in = *out;
    int axis;
    bool ok = find_axis(node_number(n, "axis", 1), in.count, &axis);
    *out = (numbers){true, 2, {numbers_product(in, 0, axis), numbers_product(in, axis, in.count)}};
    return ok;
}

bool node_permute(const node *n, numbers *by_axis) {
    numbers in = *by_axis, order = node_attribute(n, "perm");
    for (int i = 0, axis; i < in.count; i++) {
        if (!find_axis(numbers_item(order, i, in.count - 1 - i), in.count, &axis))
            return false;
        by_axis->at[i] = in.at[axis];
    }
    return true;
}

static bool squeeze(const node *n, numbers *out) {
    numbers in = *out, axes = node_operand(n, "axes", 1);
    *out = EMPTY;
    for (int i = 0; i < in.count; i++)
        if (axes.count ? !lists_axis(axes, i, in.count) : in.at[i] != 1)
            numbers_add(out, in.at[i]);
    return axes.is_known;
}

static bool unsqueeze(const node *n, numbers *out) {
    numbers in = *out, axes = node_operand(n, "axes", 1);
    *out = EMPTY;
    for (int i = 0, taken = 0; i < in.count + axes.count; i++)
        numbers_add(
            out, lists_axis(axes, i, in.count + axes.count) ? 1 : numbers_item(in, taken++, NAN));
    return axes.is_known;
}

numbers node_read_lengths(const node *n) {
    numbers in = shape_of(n, 0), lengths = EMPTY;
    double start = node_number(n, "start", 0), end = node_number(n, "end", in.count);
    for (int i = 0; i < in.count; i++)
        if (i >= start + (start < 0 ? in.count : 0) && i < end + (end < 0 ? in.count : 0))
            numbers_add(&lengths, in.at[i]);
    return lengths;
}

static bool take_shape(const node *n, numbers *out) {
    *out = (numbers){true, 1, {node_read_lengths(n).count}};
    return true;
}

static bool fill_shape(const node *n, numbers *out) {
    *out = n->inputs[0]->values;
    return true;
}

static bool count_up(const node *n, numbers *out) {
    numbers start = node_operand(n, "start", 0), limit = node_operand(n, "limit", 1),
            delta = node_operand(n, "delta", 2);
    *out = (numbers){true, 1, {fmax(ceil((limit.at[0] - start.at[0]) / delta.at[0]), 0)}};
    return start.is_known && limit.is_known && delta.is_known;
}

static bool expand(const node *n, numbers *out) {
    broadcast(out, node_operand(n, "shape", 1));
    return true;
}

static bool tile(const node *n, numbers *out) {
    numbers repeats = node_operand(n, "repeats", 1);
    for (int i = 0; i < out->count; i++)
        out->at[i] *= repeats.at[i];
    return repeats.is_known && repeats.count == out->count;
}

static bool move_blocks(const node *n, numbers *out) {
    double side = node_number(n, "blocksize", NAN), *at = out->at;
    bool grows = node_is(n, "DepthToSpace");
    at[1] = grows ? at[1] / (side * side) : at[1] * side * side;
    for (int i = 2; i < 4; i++)
        at[i] = grows ? at[i] * side : at[i] / side;
    return out->count == 4;
}

static bool multiply_matrices(const node *n, numbers *out) {
    numbers a = *out, b = shape_of(n, 1);
    if (a.count < 2 || b.count < 2)
        return false;
    double rows = a.at[a.count - (node_number(n, "transA", 0) ? 1 : 2)];
    double columns = b.at[b.count - (node_number(n, "transB", 0) ? 2 : 1)];
    out->count -= 2;
    b.count -= 2;
    broadcast(out, b);
    numbers_add(out, rows);
    numbers_add(out, columns);
    return true;
}

static const struct {
    shape_rule *rule;
    const char *types;
} RULES[] = {
    {keep_shape,
     "Relu LeakyRelu PRelu Elu Selu Celu Gelu Mish Swish Clip Sigmoid HardSigmoid HardSwish Tanh "
     "Softplus Softsign Softmax LogSoftmax Erf Exp Log Sqrt Abs Neg Not Reciprocal Round Sin Cos "
     "BatchNormalization InstanceNormalization LayerNormalization GroupNormalization LpNormalization "
     "LRN Dropout ImageScaler QuantizeLinear DequantizeLinear DynamicQuantizeLinear Identity Cast "
     "CastLike Floor Ceil Sign CumSum Trilu ScatterND ScatterElements"},
    {combine,
     "Add Sub Mul Div Pow Mod Max Min Sum Mean Where Equal Less Greater LessOrEqual GreaterOrEqual And Or"},
    {convolve, "Conv FusedConv ConvInteger QLinearConv"},
    {convolve_backwards, "ConvTranspose"},
    {pool, "MaxPool AveragePool LpPool"},
    {pool_whole, "GlobalMaxPool GlobalAveragePool GlobalLpPool"},
    {reduce, "ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2"},
    {concatenate, "Concat"},
    {slice, "Slice"},
    {gather, "Gather"},
    {pad, "Pad"},
    {resize, "Resize Upsample"},
    {reshape, "Reshape"},
    {flatten, "Flatten"},
    {node_permute, "Transpose"},
    {squeeze, "Squeeze"},
    {unsqueeze, "Unsqueeze"},
    {take_shape, "Shape"},
    {fill_shape, "ConstantOfShape"},
    {count_up, "Range"},
    {expand, "Expand"},
    {tile, "Tile"},
    {move_blocks, "DepthToSpace SpaceToDepth"},
    {multiply_matrices, "MatMul Gemm"},
};

static bool apply_rule(const node *n, int index, numbers *out) {
    if (node_is(n, "Split"))
        return split(n, index, out);
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        if (word_is_among(n->type, RULES[i].types))
            return RULES[i].rule(n, out);
    return false;
}

tensor node_infer(const node *n, int index) {
    if (index > 0 && node_is(n, "DynamicQuantizeLinear")) /* its scale and its zero */
        return (tensor){.shape = EMPTY};
    if (node_is(n, "Constant"))
        return node_read_constant(n);
    tensor out = {.shape = shape_of(n, 0)};
    bool ok = out.shape.is_known && apply_rule(n, index, &out.shape);
    for (int i = 0; i < out.shape.count; i++)
        ok = ok && out.shape.at[i] >= 0 && out.shape.at[i] <= INT32_MAX &&
             out.shape.at[i] == floor(out.shape.at[i]);
    if (!ok || !out.shape.is_known)
        return (tensor){0};
    node_fold(n, &out);
    return out;
}
