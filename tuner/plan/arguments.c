#include "tuner/plan/arguments.h"

#include <stdlib.h>
#include <string.h>

typedef struct layout {
    size_t bytes, alignment, buffers;
} layout;

static size_t align_up(size_t offset, size_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

static layout layout_of(const argument *arg) {
    if (arg->kind != ARG_STRUCT) {
        size_t bytes = arg->kind == ARG_BUFFER ? sizeof(void *) : type_bytes(arg->type);
        return (layout){bytes, bytes, arg->kind == ARG_BUFFER};
    }
    layout whole = {.alignment = 1};
    for (size_t i = 0; i < arg->field_count; i++) {
        layout field = layout_of(&arg->fields[i]);
        whole.bytes = align_up(whole.bytes, field.alignment) + field.bytes;
        whole.alignment = field.alignment > whole.alignment ? field.alignment : whole.alignment;
        whole.buffers += field.buffers;
    }
    whole.bytes = align_up(whole.bytes, whole.alignment);
    return whole;
}

static bool pack(const problem *p, const size_t *stores, const argument *arg, char *at,
                 operation *op, kerf_error *err) {
    if (arg->kind == ARG_BUFFER)
        op->links[op->link_count++] = (store_link){at, stores[arg->buffer]};
    if (arg->kind == ARG_NUMBER) {
        value number;
        if (!expr_number(arg->value, p->slots, &number, err))
            return false;
        if (!element_check(arg->type, number, err))
            return fail_at(err, "\"%s\"", arg->value->source);
        element_store(arg->type, at, number);
    }
    for (size_t i = 0, offset = 0; i < arg->field_count; i++) {
        layout field = layout_of(&arg->fields[i]);
        offset = align_up(offset, field.alignment);
        if (!pack(p, stores, &arg->fields[i], at + offset, op, err))
            return false;
        offset += field.bytes;
    }
    return true;
}

static bool add_local(const problem *p, const argument *arg, operation *op, kerf_error *err) {
    int64_t bytes;
    if (!expr_count(arg->value, p->slots, 0, &bytes, err))
        return false;
    bytes = bytes > INT32_MAX ? INT32_MAX : bytes;
    if (BACKEND_TRAITS[p->device.backend].has_dynamic_shared) {
        op->launch.shared_bytes += (uint64_t)bytes;
        return true;
    }
    op->local_bytes += (uint64_t)bytes;
    op->kinds[op->launch.arg_count] = PARAMETER_LOCAL;
    op->launch.arg_bytes[op->launch.arg_count++] = bytes ? (size_t)bytes : 1; /* 0 is refused */
    return true;
}

bool arguments_resolve(arena *memory, const problem *p, const size_t *stores, operation *op,
                       kerf_error *err) {
    const argument *list = &op->step->args;
    launch *l = &op->launch;
    layout all = layout_of(list);
    char *bytes = arena_array(memory, all.bytes, 1);
    if (!bytes || !(l->args = arena_array(memory, list->field_count, sizeof *l->args)) ||
        !(l->arg_bytes = arena_array(memory, list->field_count, sizeof *l->arg_bytes)) ||
        !(op->kinds = arena_array(memory, list->field_count, sizeof *op->kinds)) ||
        !(op->links = arena_array(memory, all.buffers, sizeof *op->links)))
        return fail_memory(err);
    for (size_t i = 0, offset = 0; i < list->field_count; i++) {
        const argument *arg = &list->fields[i];
        layout own = layout_of(arg);
        offset = align_up(offset, own.alignment);
        if (arg->kind == ARG_LOCAL ? !add_local(p, arg, op, err)
                                   : !pack(p, stores, arg, bytes + offset, op, err))
            return fail_at(err, "args: [%zu]", i);
        if (arg->kind == ARG_LOCAL)
            continue;
        op->kinds[l->arg_count] = arg->kind == ARG_BUFFER    ? PARAMETER_BUFFER
                                  : arg->kind == ARG_STRUCT  ? PARAMETER_OPAQUE
                                  : type_is_float(arg->type) ? PARAMETER_FLOAT
                                                             : PARAMETER_INTEGER;
        l->args[l->arg_count] = bytes + offset;
        l->arg_bytes[l->arg_count++] = own.bytes;
        offset += own.bytes;
    }
    return true;
}

static const char *describe(parameter_kind kind) {
    switch (kind) {
    case PARAMETER_BUFFER:
        return "a buffer";
    case PARAMETER_LOCAL:
        return "__local memory";
    case PARAMETER_INTEGER:
        return "an integer";
    case PARAMETER_FLOAT:
        return "a float";
    default:
        return "a value";
    }
}

static bool accepts(parameter_kind wanted, size_t wanted_bytes, parameter_kind given,
                    size_t given_bytes) {
    if (wanted == PARAMETER_UNKNOWN || (wanted_bytes && wanted_bytes != given_bytes))
        return wanted == PARAMETER_UNKNOWN;
    if (wanted == PARAMETER_OPAQUE) /* with a size, it may be a CUDA pointer */
        return given != PARAMETER_LOCAL && (wanted_bytes || given != PARAMETER_BUFFER);
    return wanted == given;
}

bool arguments_check(const operation *op, const char *parameters, kerf_error *err) {
    size_t count = 0;
    for (const char *at = parameters; *at == ' '; at += 1 + strcspn(at + 1, " \n"), count++)
        if (at[1] == PARAMETER_IMAGE)
            return fail_input(err,
                              "%s uses a texture, image or sampler, which kerf does not support",
                              op->kernel);
    if (count != op->launch.arg_count)
        return fail_input(err, "%s takes %zu arguments, but the space passes %zu", op->kernel,
                          count, op->launch.arg_count);
    for (size_t i = 0; i < count; i++) {
        char *end;
        parameter_kind wanted = (parameter_kind)parameters[1];
        size_t bytes = strtoul(parameters + 2, &end, 10);
        parameters = end;
        if (accepts(wanted, bytes, op->kinds[i], op->launch.arg_bytes[i]))
            continue;
        error_set(err, KERF_BAD_INPUT, "argument %zu of %s is %s", i + 1, op->kernel,
                  describe(wanted));
        if (bytes)
            error_append(err, " of %zu bytes", bytes);
        error_append(err, ", but the space passes %s", describe(op->kinds[i]));
        if (op->kinds[i] != PARAMETER_BUFFER)
            error_append(err, " of %zu bytes", op->launch.arg_bytes[i]);
        return false;
    }
    return true;
}
