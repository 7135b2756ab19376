/* Declarations, through typedefs, macros and structs. */
#include "base/hash.h"
#include "base/must.h"
#include "cli/init/kernel.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_STEPS = 20000, MAX_DEPTH = 32, MAX_FIELDS = 256 };

static const char IGNORED[] = "volatile restrict __restrict __restrict__ __global global __private "
                              "private struct typename signed std __grid_constant__ read_only "
                              "write_only __read_only __write_only :";
static const char UNSUPPORTED[] = "cudaTextureObject_t cudaSurfaceObject_t CUtexObject sampler_t "
                                  "image1d_t image2d_t image3d_t image2d_array_t image1d_buffer_t";

/* Gives a float4 as four floats. */
static bool builtin_type(const char *word, variable *out) {
    static const char *const names[TYPE_COUNT] = {"char int8_t",
                                                  "short int16_t",
                                                  "int int32_t",
                                                  "long longlong int64_t ptrdiff_t",
                                                  "uchar uint8_t bool",
                                                  "ushort uint16_t",
                                                  "uint uint32_t",
                                                  "ulong ulonglong uint64_t size_t",
                                                  "half __half __nv_bfloat16",
                                                  "float",
                                                  "double"};
    char stem[32];
    snprintf(stem, sizeof stem, "%s", word);
    char *digits = strchr(stem, '\0');
    while (digits > stem && isdigit((unsigned char)digits[-1]))
        digits--;
    bool vector = token_is_among(&(token){.text = digits}, "2 3 4 8 16") && !strstr(stem, "bfloat");
    size_t lanes = vector ? strtoul(digits, NULL, 10) : 1;
    if (vector)
        *digits = '\0';
    for (element_type type = 0; type <= TYPE_F64; type++)
        if (token_is_among(&(token){.text = stem}, names[type])) {
            out->type = type;
            out->lanes = lanes;
            return true;
        }
    return false;
}

static void define(kernel_sketch *k, const token *name, const token *where) {
    uint64_t key = hash_string(0, name->text);
    if (is_identifier(name->text) && !map_get(&k->definitions, key))
        must_succeed(map_put(&k->definitions, key, (void *)where));
}

void types_index(kernel_sketch *k) {
    for (const token *t = k->code.first, *typedef_end = t; t < k->code.end; t++) {
        if (token_is_among(t, "struct class") && token_is(t + 2, "{"))
            define(k, t + 1, t);
        if (token_is(t, "using") && token_is(t + 2, "="))
            define(k, t + 1, t);
        if (token_is(t, "typedef") && t >= typedef_end)
            define(k, (typedef_end = token_find(t, k->code.end, ";")) - 1, t);
    }
    for (const token *t = k->all.first; t < k->all.end; t++)
        if (t->place == IN_DEFINE && t->opens_directive)
            define(k, t, t);
}

static const token *definition_of(const kernel_sketch *k, const token *t) {
    return map_get(&k->definitions, hash_string(0, t->text));
}

bool types_names_a_type(const kernel_sketch *k, const token *t) {
    const token *defined = definition_of(k, t);
    const knob *open = sketch_find_knob(k, t->text);
    variable unused;
    if (defined && defined->place == IN_DEFINE)
        return builtin_type(defined[1].text, &unused);
    return defined || (open && open->type) || token_is_among(t, "unsigned auto void") ||
           builtin_type(t->text, &unused);
}

/* What a defined name stands for. */
static token_list expansion_of(const kernel_sketch *k, const token *defined) {
    if (defined->place == IN_DEFINE) {
        const token *end = defined + 1;
        while (end->place == IN_DEFINE && !end->opens_directive)
            end++;
        return (token_list){defined + 1, end};
    }
    const token *end = token_find(defined, k->code.end, ";");
    return token_is(defined, "typedef") ? (token_list){defined + 1, end - 1}
           : token_is(defined, "using") ? (token_list){defined + 3, end}
                                        : (token_list){defined + 2, defined[2].closing};
}

static bool read_list(kernel_sketch *k, token_list list, const char *separator, int depth,
                      variable *out, kerf_error *err);

/* A word in capitals that nothing defines is a macro for the space to give. */
static bool read_unknown(kernel_sketch *k, const token *t, variable *v, kerf_error *err) {
    knob *open = sketch_find_knob(k, t->text);
    if (!open && is_identifier(t->text) && !strpbrk(t->text, "abcdefghijklmnopqrstuvwxyz"))
        (open = sketch_add_knob(k, t->text))->type = "float";
    return (open && open->type && builtin_type(open->type, v)) ||
           fail_input(err, "cannot tell what the type %s is", t->text);
}

static bool read_type(kernel_sketch *k, token_list type, int depth, variable *v, kerf_error *err) {
    bool is_unsigned = false;
    for (const token *t = type.first; t < type.end; t++) {
        const token *defined = definition_of(k, t);
        bool ok = true;
        if (++k->steps > MAX_STEPS || depth > MAX_DEPTH)
            return fail_input(err, "its types are too intricate to follow");
        if (token_is_among(t, UNSUPPORTED))
            return fail_input(err, "%s: textures, images and samplers are not supported", t->text);
        if (token_is(t, "{"))
            return v->is_struct =
                       read_list(k, (token_list){t + 1, t->closing}, ";", depth + 1, v, err);
        if (token_is(t, "*"))
            v->is_pointer = true;
        else if (token_is_among(t, "__constant constant"))
            v->is_const = v->in_constant_memory = true;
        else if (token_is(t, "const"))
            v->is_const |= !v->is_pointer;
        else if (token_is_among(t, "__local local"))
            v->is_local = true;
        else if (token_is(t, "unsigned"))
            is_unsigned = true;
        else if (token_is_among(t, IGNORED) || token_is_among(t + 1, ": {") ||
                 (token_is(t, "int") && v->lanes) || builtin_type(t->text, v))
            continue;
        else
            ok = defined ? read_type(k, expansion_of(k, defined), depth + 1, v, err)
                         : read_unknown(k, t, v, err);
        if (!ok)
            return false;
    }
    if (is_unsigned && !v->lanes)
        builtin_type("int", v);
    v->type += is_unsigned && v->type < TYPE_U8 ? TYPE_U8 : 0;
    return true;
}

/* After a comma, as in `float a, *b`, *v starts as the variable before it. */
static bool read_declaration(kernel_sketch *k, token_list own, bool after_comma, int depth,
                             variable *v, kerf_error *err) {
    own.end = token_find(own.first, own.end, "=");
    const token *bracket = token_find(own.first, own.end, "["), *name = bracket - 1;
    v->is_pointer = false;
    bool named = is_identifier(name->text) && (name > own.first || after_comma) &&
                 !token_is_among(name, IGNORED) && !builtin_type(name->text, &(variable){0});
    v->name = named ? name->text : "unnamed";
    if (!read_type(k, (token_list){own.first, name + !named}, depth, v, err))
        return fail_at(err, "%s", v->name);
    if (!v->lanes && !v->is_struct)
        builtin_type("uchar", v); /* void */
    if (v->lanes == 3 && k->backend == BACKEND_OPENCL)
        v->lanes = 4;
    size_t length = bracket < own.end ? strtoul(bracket[1].text, NULL, 10) : 1;
    if (depth == 0)
        v->is_pointer |= bracket < own.end;
    else if (length < 1 || length > MAX_FIELDS || (v->lanes *= length) > MAX_FIELDS)
        return fail_input(err, "%s: cannot draft an array of that length", v->name);
    return true;
}

static bool read_list(kernel_sketch *k, token_list list, const char *separator, int depth,
                      variable *out, kerf_error *err) {
    for (const token *at = list.first, *end; at < list.end; at = end + 1) {
        end = token_find(at, list.end, separator);
        bool is_method = depth && token_find(at, end, "(") < end;
        if (is_method && token_find(at, end, "{") < end)
            end = token_find(at, end, "{")->closing;
        if (is_method || (token_is(at, "void") && at + 1 == end))
            continue;
        for (const token *part = at, *comma; part < end; part = comma + 1) {
            comma = token_find(part, end, ",");
            if (out->field_count == MAX_FIELDS)
                return fail_input(err, "more than %d arguments or fields", MAX_FIELDS);
            out->fields = must(arena_grow(&k->memory, out->fields, out->field_count, sizeof *out));
            variable *v = &out->fields[out->field_count++];
            *v = part > at ? v[-1] : (variable){0};
            if (!read_declaration(k, (token_list){part, comma}, part > at, depth, v, err))
                return false;
        }
    }
    return true;
}

bool types_read_arguments(kernel_sketch *k, token_list list, kerf_error *err) {
    return read_list(k, list, ",", 0, &k->arguments, err);
}
