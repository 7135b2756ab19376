/* Walks an ONNX model's main graph, whose nodes are in an order in which they can run. Field
 * numbers are those of onnx.proto. */
#include "base/hash.h"
#include "tuner/networks/onnx_node.h"

enum { MODEL_GRAPH = 7 };
enum { GRAPH_NODE = 1, GRAPH_INITIALIZER = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT, GRAPH_VALUE_INFO };
enum { NODE_INPUT = 1, NODE_OUTPUT, NODE_NAME, NODE_TYPE };
enum {
    VALUE_NAME = 1,
    VALUE_TYPE,
    TYPE_TENSOR = 1,
    TYPE_SHAPE,
    SHAPE_DIM = 1,
    DIM_VALUE = 1,
    TENSOR_NAME = 8
};
enum { MAX_TENSORS = 5 * NETWORK_MAX_LAYERS };

typedef struct reader {
    network *network;
    arena memory;
    map tensors; /* by name */
    kerf_error *err;
} reader;

static uint64_t key_of(message name) {
    return hash_bytes(0, name.at, message_length(name));
}

static void copy_text(message bytes, char *out, size_t capacity) {
    size_t length = message_length(bytes);
    snprintf(out, capacity, "%.*s", (int)(length < capacity ? length : capacity),
             length ? (const char *)bytes.at : "");
}

static bool define(reader *r, message name, tensor own) {
    if (r->tensors.count == MAX_TENSORS)
        return fail_input(r->err, "it has more tensors than the limit of %d", MAX_TENSORS);
    tensor *kept = map_get(&r->tensors, key_of(name));
    if (!kept && !((kept = arena_array(&r->memory, 1, sizeof *kept)) &&
                   map_put(&r->tensors, key_of(name), kept)))
        return fail_memory(r->err);
    *kept = own;
    return true;
}

/* A length that is left open is 0. */
static numbers declared_shape(message declaration) {
    message type = message_get(message_get(declaration, VALUE_TYPE).bytes, TYPE_TENSOR).bytes;
    message axes = message_get(type, TYPE_SHAPE).bytes;
    numbers shape = {.is_known = axes.at != NULL};
    for (field axis; message_find(&axes, SHAPE_DIM, &axis);) {
        uint64_t length = message_get(axis.bytes, DIM_VALUE).varint;
        numbers_add(&shape, length <= INT32_MAX ? (double)length : 0);
    }
    return shape;
}

static bool has_open_length(numbers shape) {
    for (int i = 0; i < shape.count; i++)
        if (shape.at[i] == 0)
            return true;
    return false;
}

/* An open batch is one image, and open channels are three. */
static bool complete_image(const reader *r, numbers *shape) {
    double *at = shape->at;
    bool has_channels_last = at[3] >= 1 && at[3] <= 4 && !(at[1] >= 1 && at[1] <= 4);
    double *size = at + (has_channels_last ? 1 : 2), *channels = at + (has_channels_last ? 3 : 1);
    *channels = *channels ? *channels : 3;
    size[0] = r->network->input_height ? r->network->input_height : size[0];
    size[1] = r->network->input_width ? r->network->input_width : size[1];
    return (size[0] && size[1]) ||
           fail_input(
               r->err,
               "the model leaves its input's size open; give it with `settings` width=N and `settings` height=N");
}

static bool define_input(reader *r, message declaration) {
    message name = message_get(declaration, VALUE_NAME).bytes;
    if (map_get(&r->tensors, key_of(name))) /* weights may be listed as inputs too */
        return true;
    tensor own = {.shape = declared_shape(declaration),
                  .lost_at = "an input of the model has no fixed shape"};
    own.shape.at[0] = own.shape.at[0] ? own.shape.at[0] : 1;
    if (own.shape.count == 4 && !complete_image(r, &own.shape))
        return false;
    own.shape.is_known &= !has_open_length(own.shape);
    return define(r, name, own);
}

static bool define_operands(reader *r, message graph) {
    bool ok = true;
    field f;
    for (message rest = graph; ok && message_find(&rest, GRAPH_INITIALIZER, &f);)
        ok = define(r, message_get(f.bytes, TENSOR_NAME).bytes, onnx_read_tensor(f.bytes));
    for (message rest = graph; ok && message_find(&rest, GRAPH_INPUT, &f);)
        ok = define_input(r, f.bytes);
    /* Stated shapes stand in where an operator is unknown, but only at the model's own size. */
    bool has_own_size = !r->network->input_width && !r->network->input_height;
    for (message rest = graph; ok && has_own_size && message_find(&rest, GRAPH_VALUE_INFO, &f);) {
        message name = message_get(f.bytes, VALUE_NAME).bytes;
        tensor stated = {.shape = declared_shape(f.bytes)};
        if (stated.shape.is_known && !has_open_length(stated.shape) &&
            !map_get(&r->tensors, key_of(name)))
            ok = define(r, name, stated);
    }
    return ok;
}

static bool read_node(const reader *r, message fields, node *out) {
    static const tensor undefined = {.lost_at = "the model does not define one of its inputs"};
    out->fields = fields;
    out->input_count = out->output_count = 0;
    copy_text(message_get(fields, NODE_TYPE).bytes, out->type, sizeof out->type);
    for (field f; message_next(&fields, &f);) {
        out->output_count += f.number == NODE_OUTPUT;
        if (out->input_count == MAX_OPERANDS || out->output_count == MAX_OPERANDS)
            return fail_input(r->err, "a node has more inputs or outputs than the limit of %d",
                              MAX_OPERANDS - 1);
        if (f.number != NODE_INPUT)
            continue;
        const tensor *known = map_get(&r->tensors, key_of(f.bytes));
        out->inputs[out->input_count++] = !message_length(f.bytes) ? NULL
                                          : known                  ? known
                                                                   : &undefined;
    }
    return true;
}

/* NULL if every input's shape is known. */
static const char *find_lost_input(const node *n) {
    for (int i = 0; i < n->input_count; i++)
        if (n->inputs[i] && !n->inputs[i]->shape.is_known)
            return n->inputs[i]->lost_at ? n->inputs[i]->lost_at : "an input has too many axes";
    return NULL;
}

static bool define_outputs(reader *r, const node *n) {
    message fields = n->fields;
    int index = 0;
    for (field f; message_find(&fields, NODE_OUTPUT, &f); index++) {
        tensor own = node_infer(n, index);
        const tensor *stated = map_get(&r->tensors, key_of(f.bytes));
        if (!own.shape.is_known && stated)
            continue;
        if (!own.shape.is_known && !(own.lost_at = find_lost_input(n)) &&
            !(own.lost_at =
                  arena_printf(&r->memory, "kerf cannot work out the shape after a %s before it",
                               is_identifier(n->type) ? n->type : "node")))
            return fail_memory(r->err);
        if (!define(r, f.bytes, own))
            return false;
    }
    return true;
}

static bool count_node(reader *r, const node *n) {
    char name[256];
    message named = message_get(n->fields, NODE_NAME).bytes;
    copy_text(message_length(named) ? named : message_get(n->fields, NODE_OUTPUT).bytes, name,
              sizeof name);
    const char *cause = "";
    convolution c;
    if (word_is_among(n->type, "Conv FusedConv")) {
        if (node_read_convolution(n, &c))
            return network_add(r->network, n->type, name, &c, r->err);
        cause = find_lost_input(n) ? find_lost_input(n) : "it is not two-dimensional";
    } else if (word_is_among(n->type, "ConvInteger QLinearConv")) {
        cause = "conv2d has no integer arithmetic";
    } else if (word_is_among(n->type, "If Loop Scan")) {
        cause = "kerf does not look inside it";
    } else if (word_is_among(n->type, "Constant ConstantOfShape Identity")) {
        return true; /* these do no work */
    }
    return network_leave_out(r->network, n->type, name, cause, r->err);
}

static bool read_graph(reader *r, message graph) {
    bool ok = define_operands(r, graph);
    node own;
    size_t count = 0;
    for (field f; ok && message_find(&graph, GRAPH_NODE, &f);)
        ok = (++count <= NETWORK_MAX_LAYERS ||
              fail_input(r->err, "it has more nodes than the limit of %d", NETWORK_MAX_LAYERS)) &&
             read_node(r, f.bytes, &own) && count_node(r, &own) && define_outputs(r, &own);
    return ok;
}

bool onnx_read(const uint8_t *data, size_t bytes, network *out, kerf_error *err) {
    bool is_damaged = false;
    message model = {data, data + bytes, &is_damaged}, graph = {0};
    for (field f; message_find(&model, MODEL_GRAPH, &f);)
        graph = f.bytes;
    reader r = {.network = out, .err = err};
    bool ok = graph.at && !is_damaged && read_graph(&r, graph);
    map_free(&r.tensors);
    arena_free(&r.memory);
    if (is_damaged || !graph.at)
        return fail_input(err, "it is truncated, damaged or no ONNX model: %s",
                          is_damaged ? "its fields do not fit together" : "it has no graph");
    return ok;
}
