/* A launch's arguments. */
#include "tuner/space/reader.h"

static bool read_struct(reader *r, const cJSON *json, void *out) {
    argument *arg = out;
    if (!read_arguments(r, json, arg))
        return false;
    bool has_addresses = BACKEND_TRAITS[r->space->backend].has_addresses;
    for (const argument *field = arg->fields; field < arg->fields + arg->field_count; field++) {
        if (field->kind == ARG_LOCAL || field->kind == ARG_SAMPLER)
            return fail_input(r->err, "%s cannot be a field",
                              field->kind == ARG_LOCAL ? "local memory" : "a sampler");
        if (!has_addresses && field->kind != ARG_NUMBER && field->kind != ARG_STRUCT)
            return fail_input(r->err, "OpenCL allows no buffer inside a struct; pass it beside it");
    }
    return arg->field_count || fail_input(r->err, "a struct needs a field");
}

static bool read_filter(reader *r, const cJSON *json, void *out) {
    static const char *const names[] = {"nearest", "linear"};
    return read_switch(r, json, names, out);
}

static bool read_read_mode(reader *r, const cJSON *json, void *out) {
    static const char *const names[] = {"element", "float"};
    return read_switch(r, json, names, out);
}

static bool read_address(reader *r, const cJSON *json, void *out) {
    static const char *const names[ADDRESS_MODE_COUNT] = {"clamp", "border", "mirror", "wrap"};
    int index = 0;
    bool ok = read_choice(r, json, names, ADDRESS_MODE_COUNT, &index);
    *(address_mode *)out = (address_mode)index;
    return ok;
}

static bool read_sampling(reader *r, const cJSON *json, sampling *s) {
    if (!read_optional(r, json, "filter", read_filter, &s->linear) ||
        !read_optional(r, json, "address", read_address, &s->address) ||
        !read_optional(r, json, "normalised", read_bool, &s->normalised))
        return false;
    return s->address < ADDRESS_MIRROR || s->normalised ||
           fail_input(r->err, "address: mirror and wrap work only with \"normalised\": true");
}

static bool read_sampler(reader *r, const cJSON *json, void *out) {
    static const char *const keys[] = {"filter", "address", "normalised", NULL};
    return json_check_keys(json, keys, r->err) && read_sampling(r, json, out);
}

/* Only fractions can be blended. In OpenCL the function that the source calls tells which it wants.
 */
static bool usually_reads_floats(const reader *r, const argument *arg) {
    const char *code = r->launch_source->text;
    if (!BACKEND_TRAITS[r->space->backend].has_samplers)
        return arg->sampling.linear;
    if (arg->kind == ARG_SURFACE && strstr(code, "write_image"))
        return !find_word(code, "write_imageui") && !find_word(code, "write_imagei");
    return !find_word(code, "read_imageui") && !find_word(code, "read_imagei");
}

static bool read_image(reader *r, const cJSON *json, argument *arg) {
    if (!read_sampling(r, json, &arg->sampling))
        return false;
    const buffer *b = &r->space->buffers[arg->buffer];
    if (b->shape.count != 2 && b->shape.count != 3)
        return fail_input(r->err, "%s needs the shape [height, width] or [height, width, channels]",
                          b->name);
    arg->sampling.as_float = usually_reads_floats(r, arg);
    return read_optional(r, json, "read", read_read_mode, &arg->sampling.as_float);
}

static bool read_tensor_map(reader *r, const cJSON *json, argument *arg) {
    if (!read_required(r, json, "tensor_map", read_buffer_name, &arg->buffer) ||
        !read_required(r, json, "box", read_exprs, &arg->box) ||
        !read_optional(r, json, "swizzle", read_expr, &arg->value))
        return false;
    const buffer *b = &r->space->buffers[arg->buffer];
    if (b->shape.count < 1 || b->shape.count > MAX_TENSOR_AXES)
        return fail_input(r->err, "a tensor map has 1 to %d axes, but %s has %zu", MAX_TENSOR_AXES,
                          b->name, b->shape.count);
    return arg->box.count == b->shape.count ||
           fail_input(r->err, "box: expected a length for each of the %zu axes of %s",
                      b->shape.count, b->name);
}

/* The first key of each tells the kind. */
static const char *const KEYS[][6] = {
    [ARG_BUFFER] = {"buffer", "offset"},
    [ARG_LOCAL] = {"local"},
    [ARG_STRUCT] = {"struct"},
    [ARG_TEXTURE] = {"texture", "filter", "address", "normalised", "read"},
    [ARG_SURFACE] = {"surface", "read"},
    [ARG_SAMPLER] = {"sampler"},
    [ARG_TENSOR_MAP] = {"tensor_map", "box", "swizzle"}};

static bool read_number(reader *r, const cJSON *json, argument *arg) {
    if (!cJSON_IsObject(json) || cJSON_GetArraySize(json) != 1)
        return fail_input(r->err,
                          "expected a buffer's name, or a typed value such as {\"i32\": \"n\"}");
    const char *key = json->child->string;
    if (strncmp(key, "image", 5) == 0)
        return fail_input(r->err, "%s: write \"texture\" for an image that is read, or \"surface\"",
                          key);
    if (name_index(key, TYPE_NAMES, TYPE_COUNT) < 0 && space_find_parameter(r->space, key) < 0 &&
        named_values_find(&r->space->constants, key) < 0) {
        const char *known[TYPE_COUNT + COUNT_OF(KEYS) + 1] = {0};
        memcpy(known, TYPE_NAMES, sizeof TYPE_NAMES);
        for (size_t kind = 0, count = TYPE_COUNT; kind < COUNT_OF(KEYS); kind++)
            if (KEYS[kind][0])
                known[count++] = KEYS[kind][0];
        return json_check_keys(json, known, r->err);
    }
    return read_type_name(r, key, &arg->type, &arg->type_name) &&
           read_expr(r, json->child, &arg->value);
}

static bool read_argument(reader *r, const cJSON *json, void *out) {
    argument *arg = out;
    if (cJSON_IsString(json))
        return read_buffer_name(r, json, &arg->buffer);
    arg->kind = cJSON_IsNull(json) ? ARG_NULL : ARG_NUMBER;
    for (argument_kind kind = 0; kind < COUNT_OF(KEYS); kind++)
        if (KEYS[kind][0] && json_get(json, KEYS[kind][0]))
            arg->kind = kind;
    if (KEYS[arg->kind][0] && !json_check_keys(json, KEYS[arg->kind], r->err))
        return false;
    switch (arg->kind) {
    case ARG_BUFFER:
        return read_required(r, json, "buffer", read_buffer_name, &arg->buffer) &&
               read_optional(r, json, "offset", read_expr, &arg->value);
    case ARG_NUMBER:
        return read_number(r, json, arg);
    case ARG_LOCAL:
        arg->type = TYPE_U8;
        return read_expr(r, json->child, &arg->value);
    case ARG_STRUCT:
        return read_required(r, json, "struct", read_struct, arg);
    case ARG_TEXTURE:
        return read_required(r, json, "texture", read_buffer_name, &arg->buffer) &&
               read_image(r, json, arg);
    case ARG_SURFACE:
        return read_required(r, json, "surface", read_target, &arg->buffer) &&
               read_image(r, json, arg);
    case ARG_SAMPLER:
        return read_required(r, json, "sampler", read_sampler, &arg->sampling);
    case ARG_TENSOR_MAP:
        return read_tensor_map(r, json, arg);
    default:
        return true;
    }
}

bool read_arguments(reader *r, const cJSON *json, void *out) {
    argument *list = out;
    list->kind = ARG_STRUCT;
    return read_list(r, json, (list_shape){false, sizeof *list, MAX_LIST_ITEMS, read_argument},
                     &list->fields, &list->field_count);
}
