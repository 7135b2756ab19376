/* Darknet's .cfg: a [net] section, then a section for each layer, with lines of key=value. Each
 * layer takes the one before as its input, unless it names others. */
#include "tuner/networks/network.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 256, MAX_NUMBER = 1 << 24 };

typedef struct option {
    const char *key, *typed;
    size_t line;
} option;

typedef struct section {
    const char *kind;
    size_t line, option_count;
    option options[MAX_OPTIONS];
} section;

typedef struct shape {
    double height, width, channels;
    const char *lost_at; /* the kind of layer after which it is unknown, or NULL */
} shape;

typedef struct reader {
    network *network;
    arena memory;
    section section;
    bool has_input;
    shape current; /* the output of the last layer */
    shape *outputs;
    size_t layer_count;
    kerf_error *err;
    bool failed; /* so that a layer can read all its numbers before it checks */
} reader;

static const option *find_option(const reader *r, const char *key) {
    for (size_t i = 0; i < r->section.option_count; i++)
        if (strcmp(r->section.options[i].key, key) == 0)
            return &r->section.options[i];
    return NULL;
}

static void refuse(reader *r, const option *given, const char *expected) {
    if (!r->failed)
        error_set(r->err, KERF_BAD_INPUT, "line %zu: %.40s=%.40s: expected %s", given->line,
                  given->key, given->typed, expected);
    r->failed = true;
}

static double number(reader *r, const char *key, double least, double otherwise) {
    const option *given = find_option(r, key);
    if (!given)
        return otherwise;
    double found = value_number(value_from_text(given->typed));
    if (found >= least && found <= MAX_NUMBER && found == floor(found))
        return found;
    refuse(r, given, least > 0 ? "a whole number from 1 up" : "a whole number");
    return otherwise;
}

static double windows_in(double length, double size, double stride) {
    return fmax(floor((length - size) / stride) + 1, 0);
}

static bool add_convolution(reader *r, const char *layer, convolution c) {
    shape *own = &r->current;
    c.batch = 1; /* the file's is for training */
    c.channels = own->channels;
    c.length[0] = own->height;
    c.length[1] = own->width;
    own->height = windows_in(own->height + 2 * c.pad[0], c.size[0], c.stride[0]);
    own->width = windows_in(own->width + 2 * c.pad[0], c.size[0], c.stride[1]);
    own->channels = c.filters;
    c.size[1] = c.size[0];
    c.dilation[1] = c.dilation[0];
    c.pad[1] = c.pad_end[0] = c.pad_end[1] = c.pad[0] *= c.dilation[0];
    if (!own->lost_at)
        return network_add(r->network, "convolutional", layer, &c, r->err);
    return network_leave_out(r->network, "convolutional", layer, own->lost_at, r->err);
}

/* With antialiasing, a depthwise blur follows the layer and does its striding. */
static bool add_blur(reader *r, const char *layer, double kind, const double stride[2]) {
    double channels = r->current.channels;
    return add_convolution(r, layer,
                           (convolution){.filters = channels,
                                         .groups = channels,
                                         .size = {kind == 2 ? 2 : 3},
                                         .stride = {stride[0], stride[1]},
                                         .dilation = {1},
                                         .pad = {kind != 2}});
}

static void read_strides(reader *r, double out[2]) {
    double both = number(r, "stride", 1, 1);
    out[0] = number(r, "stride_y", 1, both);
    out[1] = number(r, "stride_x", 1, both);
}

static bool read_convolution(reader *r, const char *layer) {
    double size = number(r, "size", 1, 1), blur = number(r, "antialiasing", 0, 0), stride[2];
    read_strides(r, stride);
    convolution c = {
        .filters = number(r, "filters", 1, 1),
        .groups = number(r, "groups", 1, 1),
        .size = {size},
        .stride = {blur ? 1 : stride[0], blur ? 1 : stride[1]},
        .dilation = {size == 1 ? 1 : number(r, "dilation", 1, 1)},
        .pad = {number(r, "pad", 0, 0) ? floor(size / 2) : number(r, "padding", 0, 0)}};
    return !r->failed && add_convolution(r, layer, c) &&
           (!blur || add_blur(r, layer, blur, stride));
}

static bool read_pool(reader *r, const char *layer) {
    double size = number(r, "size", 1, number(r, "stride", 1, 1)), stride[2];
    double padding = number(r, "padding", 0, size - 1), blur = number(r, "antialiasing", 0, 0);
    read_strides(r, stride);
    shape *own = &r->current;
    if (number(r, "maxpool_depth", 0, 0)) {
        own->channels = number(r, "out_channels", 1, 1);
    } else {
        own->height = windows_in(own->height + padding, size, blur ? 1 : stride[0]);
        own->width = windows_in(own->width + padding, size, blur ? 1 : stride[1]);
    }
    return !blur || add_blur(r, layer, blur, stride);
}

/* The outputs of the layers that `key` lists, one on top of the other. */
static bool join_layers(reader *r, const char *key) {
    const option *given = find_option(r, key);
    if (!given)
        return fail_input(r->err, "line %zu: [%s] needs %s=", r->section.line, r->section.kind,
                          key);
    shape joined = {0};
    for (const char *at = given->typed; at == given->typed || *at; at += *at == ',') {
        char *end;
        long index = strtol(at, &end, 10);
        index += index < 0 ? (long)r->layer_count : 0;
        if (end == at || index < 0 || index >= (long)r->layer_count) {
            refuse(r, given, "earlier layers, by their numbers or counted back from -1");
            return false;
        }
        const shape *part = &r->outputs[index];
        if (at == given->typed)
            joined = *part;
        else
            joined.channels += part->channels;
        if (part->lost_at)
            joined.lost_at = part->lost_at;
        else if (part->width != joined.width || part->height != joined.height)
            joined.lost_at = "a [route] before it joins layers of different sizes";
        at = end;
    }
    r->current = joined;
    return true;
}

static void scale(shape *own, double factor) {
    own->height = floor(own->height * factor);
    own->width = floor(own->width * factor);
}

/* Gives `current` the shape of the layer's output. */
static bool follow_layer(reader *r, const char *kind, const char *layer) {
    shape *own = &r->current;
    if (word_is_among(kind, "maxpool max local_avgpool local_avg"))
        return read_pool(r, layer);
    if (word_is_among(kind, "scale_channels sam"))
        return join_layers(r, "from");
    if (word_is_among(kind, "route")) {
        if (!join_layers(r, "layers"))
            return false;
        own->channels = floor(own->channels / number(r, "groups", 1, 1));
    } else if (word_is_among(kind, "upsample")) {
        double stride = number(r, "stride", -MAX_NUMBER, 2);
        scale(own, stride < 0 ? -1 / stride : stride);
    } else if (word_is_among(kind, "reorg reorg3d")) {
        double stride = number(r, "stride", 1, 1),
               factor = number(r, "reverse", 0, 0) ? stride : 1 / stride;
        scale(own, factor);
        own->channels = round(own->channels / factor / factor);
    } else if (word_is_among(kind, "crop")) {
        own->height = number(r, "crop_height", 1, 1);
        own->width = number(r, "crop_width", 1, 1);
    } else if (word_is_among(kind, "avgpool avg")) {
        own->height = own->width = 1;
    } else if (word_is_among(kind, "connected conn rnn lstm gru")) {
        *own = (shape){1, 1, number(r, "output", 1, 1), NULL};
    } else if (word_is_among(kind, "crnn conv_lstm")) {
        own->channels = number(r, "output", 1, 1);
    } else if (
        !word_is_among(
            kind,
            "shortcut yolo gaussian_yolo region detection softmax soft cost dropout "
            "batchnorm activation normalization lrn logistic l2norm contrastive empty silence")) {
        own->lost_at = arena_printf(
            &r->memory, "kerf does not know the layer on line %zu before it", r->section.line);
        return own->lost_at || fail_memory(r->err);
    }
    return true;
}

static bool read_input(reader *r) {
    const network *asked = r->network;
    if (!word_is_among(r->section.kind, "net network"))
        return fail_input(r->err, "line %zu: a Darknet file starts with [net]", r->section.line);
    r->has_input = true;
    r->current =
        (shape){.height = asked->input_height ? asked->input_height : number(r, "height", 1, 0),
                .width = asked->input_width ? asked->input_width : number(r, "width", 1, 0),
                .channels = number(r, "channels", 1, 0)};
    return !r->failed && ((r->current.height && r->current.width && r->current.channels) ||
                          fail_input(r->err, "line %zu: [net] needs width, height and channels",
                                     r->section.line));
}

static bool end_section(reader *r) {
    const char *kind = r->section.kind;
    if (!kind || !r->has_input)
        return !kind || read_input(r);
    if (r->layer_count == NETWORK_MAX_LAYERS)
        return fail_input(r->err, "it has more layers than the limit of %d", NETWORK_MAX_LAYERS);
    short_text layer;
    snprintf(layer.string, sizeof layer.string, "layer %zu", r->layer_count);
    bool ok = word_is_among(kind, "convolutional conv")
                  ? read_convolution(r, layer.string)
                  : follow_layer(r, kind, layer.string) &&
                        network_leave_out(r->network, kind, layer.string, "", r->err);
    if (!ok || r->failed)
        return false;
    if (!(r->outputs = arena_grow(&r->memory, r->outputs, r->layer_count, sizeof *r->outputs)))
        return fail_memory(r->err);
    r->outputs[r->layer_count++] = r->current;
    return true;
}

/* Darknet ignores every blank, and kerf letter case too. */
static void tidy_line(char *line) {
    char *to = line;
    for (const char *at = line; *at && *at != '#' && *at != ';'; at++)
        if (!isspace((unsigned char)*at))
            *to++ = (char)tolower((unsigned char)*at);
    *to = '\0';
}

static bool read_line(reader *r, char *line, size_t number) {
    section *own = &r->section;
    tidy_line(line);
    size_t length = strlen(line);
    char *equals = strchr(line, '=');
    if (length > 2 && line[0] == '[' && line[length - 1] == ']') {
        if (!end_section(r))
            return false;
        line[length - 1] = '\0';
        own->kind = line + 1;
        own->line = number;
        own->option_count = 0;
    } else if (equals && own->kind) {
        if (own->option_count == MAX_OPTIONS)
            return fail_input(r->err, "line %zu: more than %d settings in a section", number,
                              MAX_OPTIONS);
        *equals = '\0';
        own->options[own->option_count++] = (option){line, equals + 1, number};
    } else if (length) {
        return fail_input(r->err, "line %zu: expected %s", number,
                          own->kind
                              ? "[section] or key=value"
                              : "[net], as a Darknet file starts; it is no ONNX model either");
    }
    return true;
}

bool darknet_read(char *source, network *out, kerf_error *err) {
    reader r = {.network = out, .err = err};
    bool ok = true;
    char *rest = source + bom_length(source);
    for (size_t number = 1; ok && *rest; number++)
        ok = read_line(&r, cut_line(&rest), number);
    ok = ok && end_section(&r);
    arena_free(&r.memory);
    return ok;
}
