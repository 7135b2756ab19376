#include "tuner/space/reader.h"

#include <math.h>
#include <string.h>

bool read_optional(reader *r, const cJSON *object, const char *key, member_reader *read,
                   void *out) {
    const cJSON *member = json_get(object, key);
    return !member || read(r, member, out) || fail_at(r->err, "%s", key);
}

bool read_required(reader *r, const cJSON *object, const char *key, member_reader *read,
                   void *out) {
    if (!json_get(object, key))
        return fail_input(r->err, "\"%s\" is missing", key);
    return read_optional(r, object, key, read, out);
}

void *reader_alloc(reader *r, size_t count, size_t item_bytes) {
    enum { MAX_MEMORY = 256 << 20 };
    if (r->space->memory.total_bytes > MAX_MEMORY)
        return (void)fail_input(r->err, "the space needs over %d MB to read", MAX_MEMORY >> 20),
               NULL;
    void *items = arena_array(&r->space->memory, count, item_bytes);
    if (!items)
        (void)fail_memory(r->err);
    return items;
}

bool read_list(reader *r, const cJSON *json, list_shape shape, void *items, size_t *count) {
    if (shape.is_object ? !cJSON_IsObject(json) : !cJSON_IsArray(json))
        return fail_input(r->err, "expected %s",
                          shape.is_object ? "an object, {...}" : "a list, [...]");
    size_t total = (size_t)cJSON_GetArraySize(json);
    if (total > shape.limit)
        return fail_input(r->err, "%zu entries, but the limit is %zu", total, shape.limit);
    char *array = reader_alloc(r, total, shape.item_bytes);
    if (!array)
        return false;
    memcpy(items, &array, sizeof array);
    *count = 0;
    for (const cJSON *item = json->child; item; item = item->next, ++*count)
        if (!shape.read(r, item, array + *count * shape.item_bytes))
            return shape.is_object ? fail_at(r->err, "%s", item->string)
                                   : fail_at(r->err, "[%zu]", *count);
    return true;
}

bool reader_declare(reader *r, const char *name, int slot, const expr *definition) {
    for (size_t i = 0; i < r->name_count; i++)
        if (strcmp(name, r->names[i].name) == 0)
            return fail_input(r->err, "the name \"%s\" is already in use", name);
    r->names[r->name_count++] = (expr_name){name, slot, definition};
    return true;
}

const expr *reader_compile(reader *r, const char *expression) {
    return expr_compile(&r->space->memory, expression, (expr_scope){r->names, r->name_count},
                        r->err);
}

static bool keep_string(reader *r, const char *string, const char **out) {
    return (*out = arena_string(&r->space->memory, string)) || fail_memory(r->err);
}

static bool keep_name(reader *r, const char *name, const char **out) {
    if (!name || !expr_name_is_allowed(name))
        return fail_input(r->err, "a name is made of letters, digits and _, and is no keyword");
    return keep_string(r, name, out);
}

bool read_key(reader *r, const cJSON *member, const char **out) {
    return keep_name(r, member->string, out);
}

bool read_name(reader *r, const cJSON *json, void *out) {
    return keep_name(r, cJSON_GetStringValue(json), out);
}

bool read_string(reader *r, const cJSON *json, void *out) {
    if (!cJSON_IsString(json))
        return fail_input(r->err, "expected a string");
    for (const char *at = json->valuestring; *at; at++)
        if ((unsigned char)*at < ' ' && *at != '\t')
            return fail_input(r->err, "expected a string of one line");
    return keep_string(r, json->valuestring, out);
}

bool read_choice(reader *r, const cJSON *json, const char *const *names, size_t count, int *out) {
    if (!cJSON_IsString(json))
        return fail_input(r->err, "expected a string");
    if ((*out = name_index(json->valuestring, names, count)) >= 0)
        return true;
    error_set(r->err, KERF_BAD_INPUT, "unknown name \"%s\"", json->valuestring);
    error_suggest(r->err, json->valuestring, names, count);
    return false;
}

bool read_switch(reader *r, const cJSON *json, const char *const names[2], bool *out) {
    int index = 0;
    bool ok = read_choice(r, json, names, 2, &index);
    *out = index == 1;
    return ok;
}

bool read_type_name(reader *r, const char *name, element_type *type, const expr **named_by) {
    const space *s = r->space;
    int tuned = space_find_parameter(s, name), constant = named_values_find(&s->constants, name);
    int named = name_index(name, TYPE_NAMES, TYPE_COUNT);
    if (named >= 0) {
        *type = (element_type)named;
        return true;
    }
    if (tuned < 0 && constant < 0) {
        error_set(r->err, KERF_BAD_INPUT, "unknown name \"%s\"", name);
        error_suggest(r->err, name, TYPE_NAMES, TYPE_COUNT);
        return false;
    }
    const value *values =
        tuned >= 0 ? s->parameters[tuned].values : &s->constants.items[constant].value;
    short_text digits;
    for (size_t i = tuned >= 0 ? s->parameters[tuned].value_count : 1; i-- > 0;)
        if (!type_from_name(value_text(values[i], &digits), type))
            return fail_input(r->err, "%s has the value %s, which is no type such as f32 or float",
                              name, value_text(values[i], &digits));
    int slot = tuned >= 0 ? SLOT_PARAMETERS + tuned : SLOT_CONSTANTS + constant;
    r->space->names_type[slot] = true;
    return (*named_by = reader_compile(r, name));
}

bool read_bool(reader *r, const cJSON *json, void *out) {
    *(bool *)out = cJSON_IsTrue(json);
    return cJSON_IsBool(json) || fail_input(r->err, "expected true or false");
}

bool read_amount(reader *r, const cJSON *json, void *out) {
    *(double *)out = json->valuedouble;
    return (cJSON_IsNumber(json) && json->valuedouble >= 0 && isfinite(json->valuedouble)) ||
           fail_input(r->err, "expected a number of at least 0");
}

bool read_value(reader *r, const cJSON *json, void *out) {
    value *v = out;
    if (cJSON_IsString(json)) {
        *v = value_string(NULL);
        return read_string(r, json, &v->string);
    }
    *v = cJSON_IsBool(json) ? value_int(cJSON_IsTrue(json)) : value_from_number(json->valuedouble);
    return cJSON_IsBool(json) || (cJSON_IsNumber(json) && isfinite(json->valuedouble)) ||
           fail_input(r->err, "expected a finite number or a string");
}

bool read_expr(reader *r, const cJSON *json, void *out) {
    value number = {0};
    short_text digits;
    if (!cJSON_IsString(json) && !read_value(r, json, &number))
        return fail_input(r->err, "expected a number, or an expression in a string");
    const char *expression = cJSON_IsString(json) ? json->valuestring : value_text(number, &digits);
    return (*(const expr **)out = reader_compile(r, expression));
}

bool read_exprs(reader *r, const cJSON *json, void *out) {
    expr_list *list = out;
    return read_list(r, json, (list_shape){false, sizeof *list->items, MAX_LIST_ITEMS, read_expr},
                     &list->items, &list->count);
}

bool read_buffer_name(reader *r, const cJSON *json, void *out) {
    const char *names[MAX_BUFFERS];
    for (size_t i = 0; i < r->space->buffer_count; i++)
        names[i] = r->space->buffers[i].name;
    int index;
    if (!read_choice(r, json, names, r->space->buffer_count, &index))
        return fail_at(r->err, "not a buffer");
    *(size_t *)out = (size_t)index;
    return true;
}
