/* Buffers, their fills and tolerances, and the reference. */
#include "tuner/space/reader.h"

#include <math.h>
#include <string.h>

static bool read_pair(reader *r, const cJSON *json, void *out) {
    fill *f = out;
    expr_list pair;
    if (!read_exprs(r, json, &pair))
        return false;
    if (pair.count != 2)
        return fail_input(r->err, "expected a list of two");
    f->first = pair.items[0];
    f->second = pair.items[1];
    return true;
}

static bool read_element_expr(reader *r, const cJSON *json, void *out) {
    r->names[r->name_count++] = (expr_name){"i", SLOT_ELEMENT, NULL};
    bool ok = read_expr(r, json, out);
    r->name_count--;
    return ok;
}

static bool read_fill(reader *r, const cJSON *json, void *out) {
    static const char *const keys[] = {"range",  "normal",    "value", "file",
                                       "sorted", "normalise", NULL};
    fill *f = out;
    if (cJSON_IsArray(json))
        return fail_input(r->err,
                          "write a list of values as an expression, such as \"[1, -2, 1][i]\"");
    if (!cJSON_IsObject(json)) {
        f->kind = FILL_VALUE;
        return read_element_expr(r, json, &f->first);
    }
    if (!json_check_keys(json, keys, r->err))
        return false;
    for (fill_kind kind = FILL_RANGE; kind <= FILL_FILE; kind++) {
        if (json_get(json, keys[kind - FILL_RANGE]) && f->kind != FILL_RANDOM)
            return fail_input(r->err, "give only one of range, normal, value and file");
        f->kind = json_get(json, keys[kind - FILL_RANGE]) ? kind : f->kind;
    }
    return read_optional(r, json, "range", read_pair, f) &&
           read_optional(r, json, "normal", read_pair, f) &&
           read_optional(r, json, "value", read_element_expr, &f->first) &&
           read_optional(r, json, "file", read_string, &f->path) &&
           read_optional(r, json, "sorted", read_bool, &f->sorted) &&
           read_optional(r, json, "normalise", read_bool, &f->normalise);
}

static bool read_order(reader *r, const cJSON *json, void *out) {
    static const char *const names[] = {"same", "any"};
    return read_switch(r, json, names, out);
}

static bool read_nan(reader *r, const cJSON *json, void *out) {
    static const char *const names[] = {"wrong", "equal"};
    return read_switch(r, json, names, out);
}

static bool read_tolerance(reader *r, const cJSON *json, void *out) {
    static const char *const keys[] = {"abs", "rel", "share", "count", "order", "nan", NULL};
    tolerance *t = out;
    double *amounts[TOLERANCE_AMOUNTS] = {&t->abs, &t->rel, &t->share, &t->count};
    bool ok = json_check_keys(json, keys, r->err);
    for (size_t i = 0; ok && i < TOLERANCE_AMOUNTS; i++) {
        const cJSON *given = json_get(json, keys[i]);
        if (given)
            t->formulas[i] = NULL;
        ok = cJSON_IsString(given) ? read_optional(r, json, keys[i], read_expr, &t->formulas[i])
                                   : read_optional(r, json, keys[i], read_amount, amounts[i]);
    }
    return ok && read_optional(r, json, "order", read_order, &t->any_order) &&
           read_optional(r, json, "nan", read_nan, &t->nan_equal) &&
           (t->share <= 1 || fail_input(r->err, "share: expected a number from 0 to 1"));
}

static bool read_type(reader *r, const cJSON *json, void *out) {
    buffer *b = out;
    if (!cJSON_IsString(json))
        return fail_input(r->err, "expected a string");
    return read_type_name(r, json->valuestring, &b->type, &b->type_name);
}

static bool read_role(reader *r, const cJSON *json, void *out) {
    static const char *const roles[] = {"in", "out", "inout", "scratch", "table"};
    return read_choice(r, json, roles, COUNT_OF(roles), out);
}

static bool uses_parameters(const expr *e) {
    return e && expr_slots_read(e, SLOT_PARAMETERS, MAX_PARAMETERS);
}

static bool check_banding(reader *r, buffer *b) {
    const space *s = r->space;
    if (!s->halo || !buffer_is_external(b))
        return true;
    const char *split = s->sizes.items[s->split].name;
    int slot = SLOT_SIZES + (int)s->split;
    b->banded = b->shape.count && expr_is_slot(b->shape.items[0], slot);
    for (size_t axis = b->banded; axis < b->shape.count; axis++)
        if (expr_slots_read(b->shape.items[axis], slot, 1))
            return fail_input(r->err, "shape: a pipeline needs \"%s\" alone, as the first axis",
                              split);
    if (b->pitch && expr_slots_read(b->pitch, slot, 1))
        return fail_input(r->err, "pitch: in a pipeline it cannot depend on \"%s\"", split);
    return b->banded || !buffer_is_output(b) ||
           fail_input(r->err, "shape: a pipeline needs \"%s\" as an output's first axis", split);
}

static bool check_buffer(reader *r, const cJSON *json, buffer *b) {
    if (b->shape.count > MAX_AXES)
        return fail_input(r->err, "shape: more axes than the limit of %d", MAX_AXES);
    bool tuned = uses_parameters(b->fill.first) || uses_parameters(b->fill.second) ||
                 uses_parameters(b->pitch);
    for (size_t axis = 0; axis < b->shape.count; axis++)
        tuned |= uses_parameters(b->shape.items[axis]);
    if (tuned && buffer_is_external(b))
        return fail_input(r->err, "only a scratch or table buffer may depend on a parameter");
    if (json_get(json, "fill") && !buffer_is_input(b) && b->role != ROLE_TABLE)
        return fail_input(r->err,
                          "fill: only an input has one; use the role inout, or a fill step");
    if (b->pitch && b->shape.count < 2)
        return fail_input(r->err, "pitch: only a buffer of two or more axes has rows");
    if (b->symbol && b->role != ROLE_TABLE)
        return fail_input(r->err, "symbol: only a buffer with the role table has one");
    return check_banding(r, b);
}

static bool read_buffer(reader *r, const cJSON *json, void *out) {
    static const char *const keys[] = {"type",      "shape", "role",     "fill",      "symbol",
                                       "tolerance", "pitch", "pointers", "alignment", NULL};
    buffer *b = out;
    int role;
    /* No expression names a buffer, so the keywords of expressions are free. */
    if (!is_identifier(json->string))
        return fail_input(r->err, "a name is made of letters, digits and _");
    if (!read_string(r, &(cJSON){.type = cJSON_String, .valuestring = json->string}, &b->name) ||
        !json_check_keys(json, keys, r->err) || !read_required(r, json, "type", read_type, b) ||
        !read_required(r, json, "role", read_role, &role))
        return false;
    b->role = (buffer_role)role;
    return read_required(r, json, "shape", read_exprs, &b->shape) &&
           read_optional(r, json, "pitch", read_expr, &b->pitch) &&
           read_optional(r, json, "alignment", read_expr, &b->alignment) &&
           read_optional(r, json, "fill", read_fill, &b->fill) &&
           read_optional(r, json, "symbol", read_string, &b->symbol) && check_buffer(r, json, b);
}

static bool read_buffer_list(reader *r, const cJSON *json, void *out) {
    space *s = out;
    return read_list(r, json, (list_shape){true, sizeof *s->buffers, MAX_BUFFERS, read_buffer},
                     &s->buffers, &s->buffer_count);
}

static bool read_byte_count(reader *r, const cJSON *json, void *out) {
    double amount;
    if (!read_amount(r, json, &amount))
        return false;
    if (amount != floor(amount) || amount > 0x1p53)
        return fail_input(r->err, "expected a whole number of bytes");
    *(size_t *)out = (size_t)amount;
    return true;
}

static bool read_pointer(reader *r, const cJSON *json, void *out) {
    static const char *const keys[] = {"at", "buffer", "offset_bytes", NULL};
    table_pointer *pointer = out;
    return json_check_keys(json, keys, r->err) &&
           read_required(r, json, "at", read_byte_count, &pointer->at) &&
           read_required(r, json, "buffer", read_buffer_name, &pointer->buffer) &&
           read_optional(r, json, "offset_bytes", read_byte_count, &pointer->offset_bytes) &&
           (pointer->at % 8 == 0 || fail_input(r->err, "at: expected a multiple of 8"));
}

static bool read_pointers(reader *r, const cJSON *json, void *out) {
    buffer *b = out;
    if (b->role != ROLE_TABLE || r->space->halo || !BACKEND_TRAITS[r->space->backend].has_addresses)
        return fail_input(r->err, "only a table can hold them, on CUDA and without a pipeline");
    return read_list(r, json,
                     (list_shape){false, sizeof *b->pointers, MAX_LIST_ITEMS, read_pointer},
                     &b->pointers, &b->pointer_count);
}

bool read_buffers(reader *r, const cJSON *root) {
    space *s = r->space;
    tolerance common = {.abs = NAN, .rel = NAN, .share = 1};
    if (!read_optional(r, root, "tolerance", read_tolerance, &common) ||
        !read_required(r, root, "buffers", read_buffer_list, s))
        return false;
    bool has_output = false;
    for (buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        b->tolerance = common;
        has_output |= buffer_is_output(b);
        const cJSON *own = json_get(json_get(root, "buffers"), b->name);
        if (!read_optional(r, own, "tolerance", read_tolerance, &b->tolerance) ||
            !read_optional(r, own, "pointers", read_pointers, b))
            return fail_at(r->err, "buffers: %s", b->name);
    }
    return has_output ||
           fail_input(r->err,
                      "buffers: none has the role out or inout, so nothing can be verified");
}

static bool read_expectation(reader *r, const cJSON *json, void *out) {
    size_t index;
    if (!read_buffer_name(r, &(cJSON){.type = cJSON_String, .valuestring = json->string}, &index))
        return false;
    buffer *b = &r->space->buffers[index];
    b->expected = out;
    if (!buffer_is_output(b))
        return fail_input(r->err, "this buffer is no output");
    return read_fill(r, json, out) && (b->expected->kind >= FILL_VALUE ||
                                       fail_input(r->err, "expected a file or an expression"));
}

static bool read_expected(reader *r, const cJSON *json, void *out) {
    size_t count;
    return read_list(r, json, (list_shape){true, sizeof(fill), MAX_BUFFERS, read_expectation}, out,
                     &count) &&
           (count || fail_input(r->err, "it names no buffer"));
}

static bool read_reference_object(reader *r, const cJSON *json, void *out) {
    static const char *const keys[] = {"launches", "expected", "function", NULL};
    space *s = out;
    fill *expected;
    if (!json_check_keys(json, keys, r->err))
        return false;
    if (cJSON_GetArraySize(json) != 1)
        return fail_input(r->err, "give one of launches, expected and function");
    s->reference = REFERENCE_LAUNCHES + name_index(json->child->string, keys, 3);
    return read_optional(r, json, "launches", read_steps, &s->reference_steps) &&
           read_optional(r, json, "expected", read_expected, &expected) &&
           read_optional(r, json, "function", read_string, &s->reference_function);
}

bool read_reference(reader *r, const cJSON *root) {
    return read_optional(r, root, "reference", read_reference_object, r->space);
}
