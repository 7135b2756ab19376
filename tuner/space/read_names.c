/* Everything that expressions can name: sizes, constants, scalars, parameters and `let`. */
#include "base/hash.h"
#include "base/map.h"
#include "tuner/space/reader.h"

#include <math.h>

static bool declare_member(reader *r, const cJSON *member, named_value *entry, size_t slot) {
    return read_key(r, member, &entry->name) && reader_declare(r, entry->name, (int)slot, NULL);
}

static bool read_size(reader *r, const cJSON *json, void *out) {
    named_value *size = out;
    if (!read_value(r, json, &size->value))
        return false;
    if (size->value.kind != VALUE_INT || size->value.integer < 1)
        return fail_input(r->err, "a size is a whole number above 0");
    return declare_member(r, json, size, SLOT_SIZES + r->space->sizes.count);
}

/* A JSON number is a double, so a long integer would reach the source rounded, and as a float. */
static bool read_macro_value(reader *r, const cJSON *json, void *out) {
    if (cJSON_IsNumber(json) && fabs(json->valuedouble) >= 0x1p53 &&
        fabs(json->valuedouble) <= 0x1p64)
        return fail_input(r->err, "JSON cannot hold so long an integer exactly; put it in quotes");
    return read_value(r, json, out);
}

static bool read_constant(reader *r, const cJSON *json, void *out) {
    named_value *constant = out;
    return read_macro_value(r, json, &constant->value) &&
           declare_member(r, json, constant, SLOT_CONSTANTS + r->space->constants.count);
}

static bool read_scalar(reader *r, const cJSON *json, void *out) {
    named_value *scalar = out;
    return (cJSON_IsString(json) ? read_expr(r, json, &scalar->formula)
                                 : read_value(r, json, &scalar->value)) &&
           declare_member(r, json, scalar, SLOT_SCALARS + r->space->scalars.count);
}

static bool read_group(reader *r, const cJSON *root, const char *key, size_t limit,
                       member_reader *read, named_values *out) {
    const cJSON *json = json_get(root, key);
    list_shape shape = {true, sizeof *out->items, limit, read};
    return !json || read_list(r, json, shape, &out->items, &out->count) ||
           fail_at(r->err, "%s", key);
}

static bool read_constants(reader *r, const cJSON *root) {
    named_values *all = &r->space->constants;
    const cJSON *optional = json_get(root, "optional");
    if (!read_group(r, root, "constants", MAX_CONSTANTS, read_constant, all))
        return false;
    r->space->first_optional = all->count;
    if (!optional)
        return true;
    size_t count = all->count + (size_t)cJSON_GetArraySize(optional);
    if (!cJSON_IsObject(optional) || count > MAX_CONSTANTS)
        return fail_input(r->err, "optional: expected an object, and at most %d constants in all",
                          MAX_CONSTANTS);
    named_value *items = reader_alloc(r, count, sizeof *items);
    if (!items)
        return false;
    for (size_t i = 0; i < all->count; i++)
        items[i] = all->items[i];
    all->items = items;
    for (const cJSON *member = optional->child; member; member = member->next, all->count++)
        if (!read_constant(r, member, &items[all->count]))
            return fail_at(r->err, "optional: %s", member->string);
    return true;
}

static bool keep_value(reader *r, value v, value *out) {
    *out = v.kind == VALUE_REAL ? value_from_number(v.real) : v;
    if (v.kind != VALUE_STRING)
        return isfinite(value_number(v)) ||
               fail_input(r->err, "values are finite numbers or strings");
    return read_string(r, &(cJSON){.type = cJSON_String, .valuestring = (char *)v.string},
                       &out->string);
}

/* A list of values may use the file's own sizes and constants, whatever is set later. */
static bool evaluate_values(reader *r, const expr *formula, parameter *p) {
    const space *s = r->space;
    value slots[SLOT_COUNT] = {{0}}, list;
    for (size_t i = 0; i < s->sizes.count; i++)
        slots[SLOT_SIZES + i] = s->sizes.items[i].value;
    for (size_t i = 0; i < s->constants.count; i++)
        slots[SLOT_CONSTANTS + i] = s->constants.items[i].value;
    arena memory = {0};
    bool ok = expr_eval(formula, slots, &memory, &list, r->err);
    if (ok && list.kind != VALUE_LIST)
        ok = fail_input(r->err, "\"%.120s\" gives no list", formula->source);
    if (ok && list.count > MAX_VALUES)
        ok = fail_input(r->err, "%u values, but the limit is %d", list.count, MAX_VALUES);
    ok = ok && (p->values = reader_alloc(r, list.count, sizeof *p->values));
    for (; ok && p->value_count < list.count; p->value_count++)
        ok = keep_value(r, list.items[p->value_count], &p->values[p->value_count]);
    arena_free(&memory);
    return ok;
}

/* Lists joined with + often overlap; a repeat would be measured twice. */
static bool drop_repeats(reader *r, parameter *p) {
    map seen = {0};
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < p->value_count; i++) {
        short_text digits;
        uint64_t key = hash_string(0, value_text(p->values[i], &digits));
        if (!map_get(&seen, key))
            p->values[kept++] = p->values[i];
        ok = map_put(&seen, key, p) || fail_memory(r->err);
    }
    p->value_count = kept;
    map_free(&seen);
    return ok;
}

static bool read_values(reader *r, const cJSON *json, void *out) {
    parameter *p = out;
    const expr *formula;
    list_shape shape = {false, sizeof *p->values, MAX_VALUES, read_macro_value};
    if (cJSON_IsString(json) ? !read_expr(r, json, &formula) || !evaluate_values(r, formula, p)
                             : !read_list(r, json, shape, &p->values, &p->value_count))
        return false;
    return p->value_count ? drop_repeats(r, p) : fail_input(r->err, "the list of values is empty");
}

static bool add_parameter(reader *r, const char *name, const cJSON *values) {
    space *s = r->space;
    if (s->parameter_count == MAX_PARAMETERS)
        return fail_input(r->err, "more parameters than the limit of %d", MAX_PARAMETERS);
    parameter *p = &s->parameters[s->parameter_count];
    p->name = name;
    return read_values(r, values, p) &&
           reader_declare(r, name, SLOT_PARAMETERS + (int)s->parameter_count++, NULL);
}

static bool read_parameters(reader *r, const cJSON *json, void *out) {
    (void)out;
    if (!cJSON_IsObject(json))
        return fail_input(r->err, "expected an object, {...}");
    const char *name;
    for (const cJSON *member = json->child; member; member = member->next)
        if (!read_key(r, member, &name) || !add_parameter(r, name, member))
            return fail_at(r->err, "%s", member->string);
    return true;
}

static bool read_let(reader *r, const cJSON *json, void *out) {
    named_value *let = out;
    return read_key(r, json, &let->name) && read_expr(r, json, &let->formula) &&
           reader_declare(r, let->name, 0, let->formula);
}

static bool add_pipeline_parameter(reader *r, const cJSON *pipeline, const char *key,
                                   const char *name, int most) {
    const cJSON *values = json_get(pipeline, key);
    if (!values)
        return fail_input(r->err, "\"%s\" is missing", key);
    if (!add_parameter(r, name, values))
        return fail_at(r->err, "%s", key);
    const parameter *p = &r->space->parameters[r->space->parameter_count - 1];
    for (size_t i = 0; i < p->value_count; i++)
        if (p->values[i].kind != VALUE_INT || p->values[i].integer < 1 ||
            p->values[i].integer > most)
            return fail_input(r->err, "%s: values are whole numbers from 1 to %d", key, most);
    return true;
}

static bool read_split(reader *r, const cJSON *json, void *out) {
    const char *names[MAX_SIZES];
    for (size_t i = 0; i < r->space->sizes.count; i++)
        names[i] = r->space->sizes.items[i].name;
    int index = 0;
    bool ok = read_choice(r, json, names, r->space->sizes.count, &index);
    *(size_t *)out = (size_t)index;
    return ok;
}

/* Read under either objective, so that its errors show; only one keeps what it adds. */
static bool read_pipeline(reader *r, const cJSON *json, void *out) {
    static const char *const keys[] = {"split", "halo",        "align", "streams",
                                       "bands", "constraints", NULL};
    space *s = out;
    size_t name_count = r->name_count;
    expr_list extra = {0};
    if (!json_check_keys(json, keys, r->err) ||
        !read_required(r, json, "split", read_split, &s->split) ||
        !(s->halo = reader_compile(r, "0")) ||
        !read_optional(r, json, "halo", read_expr, &s->halo) ||
        !read_optional(r, json, "align", read_expr, &s->band_alignment) ||
        !add_pipeline_parameter(r, json, "streams", "STREAMS", MAX_STREAMS) ||
        !add_pipeline_parameter(r, json, "bands", "BANDS", MAX_BANDS) ||
        !read_optional(r, json, "constraints", read_exprs, &extra))
        return false;
    r->name_count = name_count;
    s->pipelined = s->objective == KERF_END_TO_END;
    if (!s->pipelined) {
        s->parameter_count -= 2;
        return true;
    }
    expr_list all = {.count = s->constraints.count + extra.count};
    if (!(all.items = reader_alloc(r, all.count, sizeof *all.items)))
        return false;
    for (size_t i = 0, own = s->constraints.count; i < all.count; i++)
        all.items[i] = i < own ? s->constraints.items[i] : extra.items[i - own];
    s->constraints = all;
    return true;
}

bool read_names(reader *r, const cJSON *root) {
    static const char *const device_names[] = {"device.backend",    "device.max_threads",
                                               "device.max_shared", "device.compute_units",
                                               "device.warp_size",  "device.compute_capability",
                                               "device.has_f64",    "device.is_cpu"};
    _Static_assert(COUNT_OF(device_names) == SLOT_LOOPS - SLOT_BACKEND, "one name for each slot");
    space *s = r->space;
    for (size_t i = 0; i < COUNT_OF(device_names); i++)
        r->names[r->name_count++] = (expr_name){device_names[i], SLOT_BACKEND + (int)i, NULL};
    named_values lets = {0};
    return read_group(r, root, "size", MAX_SIZES, read_size, &s->sizes) &&
           read_constants(r, root) &&
           read_group(r, root, "scalars", MAX_SCALARS, read_scalar, &s->scalars) &&
           (s->parameters = reader_alloc(r, MAX_PARAMETERS, sizeof *s->parameters)) &&
           read_optional(r, root, "parameters", read_parameters, NULL) &&
           read_group(r, root, "let", MAX_LETS, read_let, &lets) &&
           read_optional(r, root, "requires", read_exprs, &s->requirements) &&
           read_optional(r, root, "constraints", read_exprs, &s->constraints) &&
           read_optional(r, root, "prefer", read_exprs, &s->preferences) &&
           read_optional(r, root, "pipeline", read_pipeline, s);
}
