#include "tuner/formats/space_json.h"

#include "tuner/images/picture.h"
#include "tuner/space/document.h"
#include "tuner/space/fill.h"

#include <limits.h>
#include <stdio.h>

static const char *const ROLE_WORDS[] = {[ROLE_IN] = "in",
                                         [ROLE_OUT] = "out",
                                         [ROLE_INOUT] = "inout",
                                         [ROLE_SCRATCH] = "scratch",
                                         [ROLE_TABLE] = "table"};

static void write_item(text *out, size_t index, const char *name) {
    text_add(out, index ? "," : "");
    text_json_string(out, name);
}

static void write_values(text *out, const char *key, const named_values *names,
                         const value *values) {
    text_printf(out, ",\"%s\":{", key);
    for (size_t i = 0; i < names->count; i++) {
        write_item(out, i, names->items[i].name);
        text_add(out, ":");
        if (values[i].kind == VALUE_UNSET) /* a formula that a refusal left unevaluated */
            text_add(out, "null");
        else
            value_write_json(out, values[i]);
    }
    text_add(out, "}");
}

static void write_outline(text *out, const problem *p, unsigned backends) {
    const space *s = p->space;
    text_add(out, "\"name\":");
    text_json_string(out, s->name);
    text_add(out, ",\"description\":");
    text_json_string(out, s->description);
    text_add(out, ",\"backends\":[");
    for (size_t i = 0, count = 0; i < BACKEND_COUNT; i++)
        if (backends & 1u << i)
            write_item(out, count++, BACKEND_NAMES[i]);
    text_add(out, "]");
    write_values(out, "size", &s->sizes, p->slots + SLOT_SIZES);
    text_add(out, ",\"suites\":[");
    for (size_t i = 0; i < s->suite_count; i++)
        write_item(out, i, s->suites[i].name);
    text_add(out, "],\"presets\":[");
    for (size_t i = 0; i < s->preset_count; i++)
        write_item(out, i, s->presets[i].name);
    text_add(out, "]");
}

static void write_parameters(text *out, const problem *p) {
    const space *s = p->space;
    text_add(out, ",\"parameters\":{");
    for (size_t i = 0; i < s->parameter_count; i++) {
        write_item(out, i, s->parameters[i].name);
        text_add(out, ":[");
        for (size_t v = 0; v < s->parameters[i].value_count; v++) {
            text_add(out, v ? "," : "");
            value_write_json(out, s->parameters[i].values[v]);
        }
        text_add(out, "]");
    }
    text_add(out, "},\"default\":{");
    for (size_t i = 0; i < s->parameter_count; i++) {
        write_item(out, i, s->parameters[i].name);
        text_add(out, ":");
        value_write_json(out, p->slots[SLOT_PARAMETERS + i]);
    }
    text_add(out, "}");
}

static bool find_shape(const problem *p, const buffer *b, int64_t lengths[MAX_AXES],
                       kerf_error *err) {
    for (size_t axis = 0; axis < b->shape.count; axis++)
        if (!expr_count(b->shape.items[axis], p->slots, buffer_is_external(b), &lengths[axis], err))
            return fail_at(err, "buffers: %s: shape", b->name);
    return true;
}

static bool accepts(problem *p, kerf_error *refusal) {
    if (!problem_finish(p, refusal))
        return false;
    int64_t lengths[MAX_AXES];
    for (size_t i = 0; i < p->space->buffer_count; i++)
        if (!find_shape(p, &p->space->buffers[i], lengths, refusal))
            return false;
    return true;
}

static void write_buffer(text *out, const problem *p, const buffer *b, bool with_shape) {
    text_add(out, "{\"name\":");
    text_json_string(out, b->name);
    text_printf(out, ",\"type\":\"%s\",\"role\":\"%s\",\"shape\":", TYPE_NAMES[b->type],
                ROLE_WORDS[b->role]);
    int64_t lengths[MAX_AXES];
    kerf_error ignored;
    if (!with_shape || !find_shape(p, b, lengths, &ignored)) {
        text_add(out, "null}");
        return;
    }
    text_add(out, "[");
    for (size_t axis = 0; axis < b->shape.count; axis++)
        text_printf(out, "%s%lld", axis ? "," : "", (long long)lengths[axis]);
    text_add(out, "]}");
}

static void write_image(text *out, const space *s) {
    size_t index;
    kerf_error ignored;
    if (!picture_find_buffer(s, &index, &ignored)) {
        text_add(out, "null");
        return;
    }
    text_add(out, "{\"buffer\":");
    text_json_string(out, s->buffers[index].name);
    text_printf(out, ",\"has_channels\":%s}", picture_has_channels(s) ? "true" : "false");
}

static void write_data_file(text *out, const space *s, const fill *f, size_t *count) {
    if (!f || f->kind != FILL_FILE)
        return;
    char path[PATH_MAX];
    fill_path(s, f, path, sizeof path);
    write_item(out, (*count)++, path);
}

static void write_files(text *out, const space *s) {
    size_t count = 0;
    text_add(out, ",\"files\":[");
    for (size_t i = 0; i < s->source_count; i++)
        for (const char *line = s->sources[i]->files; *line; line = code_next_line(line)) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%.*s", (int)strcspn(line, "\n"), line);
            write_item(out, count++, path);
        }
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        write_data_file(out, s, &b->fill, &count);
        write_data_file(out, s, b->expected, &count);
    }
    text_add(out, "]");
}

void space_json_write(problem *p, unsigned backends, text *out) {
    const space *s = p->space;
    value_index config[MAX_PARAMETERS];
    for (size_t i = 0; i < s->parameter_count; i++)
        config[i] = p->pins[i] == NO_VALUE ? s->default_config[i] : p->pins[i];
    problem_bind(p, config);
    kerf_error refusal;
    bool accepted = accepts(p, &refusal);
    out->failed |= !accepted && refusal.code == KERF_NO_MEMORY;

    text_add(out, "{");
    write_outline(out, p, backends);
    write_values(out, "constants", &s->constants, p->slots + SLOT_CONSTANTS);
    write_values(out, "scalars", &s->scalars, p->slots + SLOT_SCALARS);
    write_parameters(out, p);
    text_add(out, ",\"buffers\":[");
    for (size_t i = 0; i < s->buffer_count; i++) {
        text_add(out, i ? "," : "");
        write_buffer(out, p, &s->buffers[i], accepted);
    }
    text_add(out, "]");
    text_printf(out, ",\"fingerprint\":\"%s\",\"definition\":", s->fingerprint.string);
    json_write(out, s->document->root);
    write_files(out, s);
    text_add(out, ",\"image\":");
    write_image(out, s);
    text_add(out, ",\"refusal\":");
    if (accepted)
        text_add(out, "null");
    else
        text_json_string(out, refusal.message);
    text_add(out, "}");
}
