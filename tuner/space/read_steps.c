/* Steps and their arguments. */
#include "tuner/space/reader.h"

#include <string.h>

static bool read_axes(reader *r, const cJSON *json, void *out) {
    expr_list *axes = out;
    return read_exprs(r, json, axes) && ((axes->count >= 1 && axes->count <= 3) ||
                                         fail_input(r->err, "expected one to three axes"));
}

static bool read_define(reader *r, const cJSON *json, void *out) {
    named_value *define = out;
    return read_key(r, json, &define->name) && read_expr(r, json, &define->formula);
}

static bool read_defines(reader *r, const cJSON *json, void *out) {
    named_values *defines = out;
    return read_list(r, json, (list_shape){true, sizeof *defines->items, MAX_LETS, read_define},
                     &defines->items, &defines->count);
}

/* Its `when` is then to keep it from running here. */
static bool is_for_other_backend(const reader *r, const cJSON *launch) {
    const cJSON *source = json_get(launch, "source");
    return json_get(launch, "when") && cJSON_GetArraySize(source) == 1 &&
           json_get(
               source,
               BACKEND_NAMES[r->space->backend == BACKEND_CUDA ? BACKEND_OPENCL : BACKEND_CUDA]);
}

static bool read_launch(reader *r, const cJSON *json, step *s) {
    s->source = r->main_source;
    s->args.kind = ARG_STRUCT;
    text_printf(&r->template_arguments, "%s\n", strchrnul(json_string(json, "kernel", ""), '<'));
    return read_required(r, json, "kernel", read_string, &s->kernel) &&
           (*s->kernel || fail_input(r->err, "kernel: the name is empty")) &&
           (is_for_other_backend(r, json) ||
            read_optional(r, json, "source", read_source, &s->source)) &&
           read_optional(r, json, "defines", read_defines, &s->defines) &&
           read_required(r, json, "block", read_axes, &s->block) &&
           read_required(r, json, "grid", read_axes, &s->grid) &&
           read_optional(r, json, "cluster", read_axes, &s->cluster) &&
           read_optional(r, json, "cooperative", read_bool, &s->cooperative) &&
           read_optional(r, json, "driver_block", read_expr, &s->driver_block) &&
           read_optional(r, json, "shared", read_expr, &s->shared) &&
           (r->launch_source = s->source) &&
           read_optional(r, json, "args", read_arguments, &s->args);
}

bool read_target(reader *r, const cJSON *json, void *out) {
    if (!read_buffer_name(r, json, out))
        return false;
    const buffer *b = &r->space->buffers[*(size_t *)out];
    if (b->role == ROLE_IN || b->role == ROLE_TABLE)
        return fail_input(r->err, "%s must not be written; give it the role inout", b->name);
    return true;
}

static bool read_swap(reader *r, const cJSON *json, void *out) {
    step *s = out;
    if (!cJSON_IsArray(json) || cJSON_GetArraySize(json) != 2)
        return fail_input(r->err, "expected the names of two buffers");
    return read_target(r, json->child, &s->buffer) && read_target(r, json->child->next, &s->other);
}

static bool read_repeat(reader *r, const cJSON *json, step *s) {
    if (r->loop_depth == MAX_LOOPS)
        return fail_input(r->err, "repeats nest deeper than the limit of %d", MAX_LOOPS);
    size_t name_count = r->name_count;
    s->index_slot = SLOT_LOOPS + r->loop_depth++;
    bool ok = read_required(r, json, "repeat", read_expr, &s->value) &&
              read_optional(r, json, "swap", read_swap, s) &&
              read_optional(r, json, "index", read_name, &s->index) &&
              (!s->index || reader_declare(r, s->index, s->index_slot, NULL)) &&
              read_required(r, json, "steps", read_steps, &s->body);
    r->loop_depth--;
    r->name_count = name_count;
    return ok;
}

static bool read_step(reader *r, const cJSON *json, void *out) {
    /* The first key of each tells the kind. */
    static const char *const keys[][12] = {
        [STEP_LAUNCH] = {"kernel", "block", "grid", "args", "shared", "defines", "source", "when",
                         "cluster", "cooperative", "driver_block"},
        [STEP_FILL] = {"fill", "value", "when"},
        [STEP_COPY] = {"copy", "to", "when"},
        [STEP_REPEAT] = {"repeat", "index", "steps", "swap", "when"}};
    step *s = out;
    for (step_kind kind = STEP_FILL; kind <= STEP_REPEAT; kind++)
        s->kind = json_get(json, keys[kind][0]) ? kind : s->kind;
    if (!json_check_keys(json, keys[s->kind], r->err) ||
        !read_optional(r, json, "when", read_expr, &s->when))
        return false;
    switch (s->kind) {
    case STEP_FILL:
        return read_required(r, json, "fill", read_target, &s->buffer) &&
               read_required(r, json, "value", read_expr, &s->value);
    case STEP_COPY:
        return read_required(r, json, "copy", read_buffer_name, &s->buffer) &&
               read_required(r, json, "to", read_target, &s->other) &&
               (s->buffer != s->other || fail_input(r->err, "it copies a buffer to itself"));
    case STEP_REPEAT:
        return read_repeat(r, json, s);
    default:
        return read_launch(r, json, s);
    }
}

bool read_steps(reader *r, const cJSON *json, void *out) {
    step_list *steps = out;
    return read_list(r, json, (list_shape){false, sizeof *steps->items, MAX_LIST_ITEMS, read_step},
                     &steps->items, &steps->count) &&
           (steps->count || fail_input(r->err, "the list of steps is empty"));
}
