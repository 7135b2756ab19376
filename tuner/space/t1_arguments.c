/* A T1 file's Arguments and ReferenceArguments. */
#include "tuner/space/space.h"
#include "tuner/space/t1_writer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VECTOR, SCALAR, LOCAL, SYMBOL };
enum { READ_WRITE, READ_ONLY, WRITE_ONLY };
enum { CONSTANT, RANDOM, GENERATOR, BINARY_RAW };
enum { SIDE_BY_SIDE, RELATIVE, ABSOLUTE_SUM };

typedef struct t1_argument {
    const cJSON *json;
    char name[128];
    element_type type;
    long lanes;
    int memory;
} t1_argument;

typedef struct t1_buffers {
    const cJSON *references;
    char names[MAX_BUFFERS][128];
    size_t count, outputs, compared;
    text expected;
} t1_buffers;

static bool read_type(t1_writer *w, t1_argument *arg) {
    static const char *const names[] = {"int8",   "int16",  "int32", "int64", "uint8", "uint16",
                                        "uint32", "uint64", "half",  "float", "double"};
    const char *word = json_string(arg->json, "Type", "float");
    int index = strcmp(word, "bool") == 0   ? TYPE_U8
                : strcmp(word, "int") == 0  ? TYPE_I32
                : strcmp(word, "uint") == 0 ? TYPE_U32
                                            : -1;
    arg->lanes = 1;
    for (int i = TYPE_F16; i <= TYPE_F64; i++) {
        static const char *const widths[] = {"2", "4", "8", "16"};
        size_t length = strlen(names[i]);
        if (strncmp(word, names[i], length) == 0 && name_index(word + length, widths, 4) >= 0)
            index = i, arg->lanes = strtol(word + length, NULL, 10);
    }
    if (index < 0 && !t1_choice(w, arg->json, "Type", names, COUNT_OF(names), &index))
        return false;
    arg->type = index < 0 ? TYPE_F32 : (element_type)index;
    return arg->lanes == 1 || arg->memory != SCALAR ||
           fail_input(w->err, "Type: a Scalar of %s is not supported", word);
}

/* In a Size, a parameter's name stands for its whole list of values. */
static void name_value_lists(const t1_writer *w, const char *at, text *out) {
    while (*at) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]) || at[length] == '_')
            length++;
        for (size_t i = 0; length && i < w->parameter_count; i++)
            if (strncmp(at, w->parameters[i], length) == 0 && !w->parameters[i][length])
                text_add(out, T1_VALUES_OF);
        length += length == 0;
        text_append(out, at, length);
        at += length;
    }
}

static bool write_size(t1_writer *w, const t1_argument *arg, size_t factor, text *out) {
    text given = {0}, size = {0};
    bool ok = t1_expression(w, t1_get(arg->json, "Size"), "Size", &given);
    text_add(&size, "int(");
    if (arg->memory == LOCAL)
        text_add(&size, text_string(&given));
    else
        name_value_lists(w, text_string(&given), &size);
    text_printf(&size, factor > 1 ? ") * %zu" : ")", factor);
    size.failed |= given.failed;
    text_free(&given);
    t1_quote(out, &size);
    return ok;
}

static bool write_fill_value(t1_writer *w, const cJSON *json, text *out) {
    text number = {0};
    bool ok = t1_expression(w, t1_get(json, "FillValue"), "FillValue", &number);
    t1_quote(out, &number);
    return ok;
}

static bool write_fill(t1_writer *w, const cJSON *json, element_type type, text *out) {
    static const char *const names[] = {"Constant", "Random", "Generator", "BinaryRaw"};
    int kind = CONSTANT;
    const char *source;
    if (!t1_choice(w, json, "FillType", names, COUNT_OF(names), &kind))
        return false;
    if (kind == CONSTANT)
        return write_fill_value(w, json, out);
    if (kind == RANDOM && w->kernel_tuner && type_is_float(type)) {
        text_add(out, "{\"normal\":[0,1]}");
        return true;
    }
    if (kind == RANDOM) {
        text_add(out, "{\"range\":[0,");
        bool ok = write_fill_value(w, json, out);
        text_add(out, "]}");
        return ok;
    }
    if (!t1_string(w, json, "DataSource", &source))
        return false;
    text_add(out, kind == GENERATOR ? "{\"value\":" : "{\"file\":");
    text_json_string(out, source);
    text_add(out, "}");
    return true;
}

static bool write_reference(t1_writer *w, t1_buffers *all, const t1_argument *arg,
                            const cJSON *reference) {
    static const char *const names[] = {"SideBySideComparison", "SideBySideRelativeComparison",
                                        "AbsoluteDifference"};
    const cJSON *given = t1_get(reference, "ValidationThreshold");
    int method = SIDE_BY_SIDE;
    if (!t1_choice(w, reference, "ValidationMethod", names, COUNT_OF(names), &method))
        return false;
    if (given && !(cJSON_IsNumber(given) && given->valuedouble >= 0 && given->valuedouble < 1e300))
        return fail_input(w->err, "ValidationThreshold: expected a number of at least 0");
    short_text threshold = number_text(given ? given->valuedouble : 1e-4);
    if (type_is_float(arg->type))
        text_printf(&w->out, "\"tolerance\":{\"abs\":%s,\"rel\":%s},",
                    method == RELATIVE ? "1e-4" : threshold.string,
                    method == RELATIVE ? threshold.string : "0");
    all->compared++;
    text_printf(&all->expected, "\"%s\":", arg->name);
    bool ok = write_fill(w, reference, arg->type, &all->expected);
    text_add(&all->expected, ",");
    return ok;
}

static const cJSON *find_reference(const t1_buffers *all, const char *name) {
    for (const cJSON *entry = all->references; name && entry; entry = entry->next)
        if (strcmp(json_string(entry, "TargetName", ""), name) == 0)
            return entry;
    return NULL;
}

/* An output keeps its fill, as `inout`: kernels add to arguments that are marked WriteOnly. */
static bool write_buffer(t1_writer *w, t1_buffers *all, const t1_argument *arg) {
    static const char *const names[] = {"ReadWrite", "ReadOnly", "WriteOnly"};
    const char *own_name = json_string(arg->json, "Name", NULL);
    const cJSON *reference = find_reference(all, own_name);
    const cJSON *marked = t1_get(arg->json, "Output");
    int access = READ_WRITE;
    if (all->count == MAX_BUFFERS)
        return fail_input(w->err, "more vectors than the limit of %d", MAX_BUFFERS);
    for (size_t i = 0; i < all->count; i++)
        if (strcmp(all->names[i], arg->name) == 0)
            return fail_input(w->err, "another argument has this Name");
    memcpy(all->names[all->count++], arg->name, sizeof arg->name);
    if (!t1_choice(w, arg->json, "AccessType", names, COUNT_OF(names), &access))
        return false;
    bool table =
        arg->memory == SYMBOL || strcasecmp(json_string(arg->json, "MemType", ""), "Constant") == 0;
    bool output = !table && (access != READ_ONLY || reference || (marked && marked->valueint));
    all->outputs += output;
    text_printf(&w->out, "\"%s\":{\"type\":\"%s\",\"role\":\"%s\",", arg->name,
                TYPE_NAMES[arg->type],
                table    ? "table"
                : output ? "inout"
                         : "in");
    if (table) {
        if (!t1_string(w, arg->json, "Name", &own_name))
            return false;
        text_add(&w->out, "\"symbol\":");
        text_json_string(&w->out, own_name);
        text_add(&w->out, ",");
    }
    if (reference && !write_reference(w, all, arg, reference))
        return fail_at(w->err, "its entry in ReferenceArguments");
    text_add(&w->out, "\"shape\":[");
    if (!write_size(w, arg, (size_t)arg->lanes, &w->out))
        return false;
    text_add(&w->out, "],\"fill\":");
    bool ok = write_fill(w, arg->json, arg->type, &w->out);
    text_add(&w->out, "},");
    if (arg->memory == VECTOR)
        text_printf(&w->args, "\"%s\",", arg->name);
    return ok;
}

static bool write_argument(t1_writer *w, t1_buffers *all, t1_argument *arg) {
    static const char *const names[] = {"Vector", "Scalar", "Local", "Symbol"};
    if (!cJSON_IsObject(arg->json))
        return fail_input(w->err, "expected an object, {...}");
    if (!t1_choice(w, arg->json, "MemoryType", names, COUNT_OF(names), &arg->memory) ||
        !read_type(w, arg))
        return false;
    if (arg->memory == VECTOR || arg->memory == SYMBOL)
        return write_buffer(w, all, arg);
    text_printf(&w->args, "{\"%s\":", arg->memory == LOCAL ? "local" : TYPE_NAMES[arg->type]);
    bool ok = arg->memory == LOCAL
                  ? write_size(w, arg, type_bytes(arg->type) * (size_t)arg->lanes, &w->args)
                  : write_fill_value(w, arg->json, &w->args);
    text_add(&w->args, "},");
    return ok;
}

static bool write_all(t1_writer *w, t1_buffers *all) {
    const cJSON *json;
    if (!t1_list(w, w->kernel, "Arguments", &json) ||
        !t1_list(w, w->kernel, "ReferenceArguments", &all->references))
        return false;
    size_t references = (size_t)cJSON_GetArraySize(t1_get(w->kernel, "ReferenceArguments"));
    text_add(&w->out, "\"buffers\":{");
    for (size_t i = 0; json; json = json->next, i++) {
        t1_argument arg = {.json = json};
        const char *name = json_string(json, "Name", "");
        if (expr_name_is_allowed(name) && strlen(name) < sizeof arg.name)
            snprintf(arg.name, sizeof arg.name, "%s", name);
        else
            snprintf(arg.name, sizeof arg.name, "argument_%zu", i);
        if (!write_argument(w, all, &arg))
            return fail_at(w->err, "Arguments: %s", arg.name);
    }
    t1_close(&w->out, "}");
    if (!all->outputs)
        return fail_input(w->err, "Arguments: %s, so the kernel cannot be run and verified",
                          all->count ? "every Vector is ReadOnly" : "it lists no Vector");
    if (all->compared != references)
        return fail_input(w->err, "ReferenceArguments: each TargetName must be the Name of a "
                                  "different Vector among the Arguments");
    if (references) {
        text_printf(&w->out, "\"reference\":{\"expected\":{%s", text_string(&all->expected));
        t1_close(&w->out, "}}");
    }
    return true;
}

bool t1_write_arguments(t1_writer *w) {
    t1_buffers all = {0};
    bool ok = write_all(w, &all);
    w->out.failed |= all.expected.failed;
    text_free(&all.expected);
    return ok;
}
