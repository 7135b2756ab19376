#include "tuner/plan/arguments.h"

#include "base/hash.h"
#include "tuner/plan/buffer_views.h"

#include <stdlib.h>
#include <string.h>

typedef struct packer {
    arena *memory;
    const problem *problem;
    const size_t *stores;
    schedule *whole;
    operation *op;
    kerf_error *err;
} packer;

typedef struct layout {
    size_t bytes, alignment;
    size_t bound; /* the most bindings that it needs */
} layout;

static size_t align_up(size_t offset, size_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

static element_type type_of(const problem *p, const argument *arg) {
    return arg->type_name ? problem_type(p, arg->type_name) : arg->type;
}

static layout layout_of(const problem *p, const argument *arg) {
    if (arg->kind == ARG_TENSOR_MAP)
        return (layout){TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT, 1};
    if (arg->kind != ARG_STRUCT) {
        size_t bytes = arg->kind == ARG_NUMBER ? type_bytes(type_of(p, arg)) : sizeof(void *);
        return (layout){bytes, bytes, arg->kind != ARG_NUMBER};
    }
    layout whole = {.alignment = 1};
    for (size_t i = 0; i < arg->field_count; i++) {
        layout field = layout_of(p, &arg->fields[i]);
        whole.bytes = align_up(whole.bytes, field.alignment) + field.bytes;
        whole.alignment = field.alignment > whole.alignment ? field.alignment : whole.alignment;
        whole.bound += field.bound;
    }
    whole.bytes = align_up(whole.bytes, whole.alignment);
    return whole;
}

bool arguments_store_number(const scalar_use *use, const value *slots, bool write,
                            kerf_error *err) {
    value number;
    if (!expr_number(use->value, slots, &number, err))
        return false;
    if (!element_check(use->type, number, err))
        return fail_at(err, "\"%s\"", use->value->source);
    if (write)
        element_store(use->type, use->at, number);
    return true;
}

static bool pack_number(packer *k, const argument *arg, void *at) {
    scalar_use use = {at, type_of(k->problem, arg), arg->value};
    operation *op = k->op;
    if (expr_slots_read(arg->value, SLOT_SCALARS, MAX_SCALARS)) {
        if (!(op->scalar_uses =
                  arena_grow(k->memory, op->scalar_uses, op->scalar_use_count, sizeof use)))
            return fail_memory(k->err);
        op->scalar_uses[op->scalar_use_count++] = use;
    }
    return arguments_store_number(&use, k->problem->slots, true, k->err);
}

uint64_t resource_hash(const resource *r) {
    const image_format *f = &r->format;
    const sampling *s = &f->sampling;
    const uint64_t fields[] = {r->kind,   r->store,      f->type,        f->channels,
                               f->width,  f->height,     f->pitch_bytes, s->address,
                               s->linear, s->normalised, s->as_float};
    return hash_bytes(0, fields, sizeof fields);
}

static bool bind_resource(packer *k, const argument *arg, binding *b) {
    schedule *whole = k->whole;
    resource wanted = {arg->kind, b->store, {.sampling = arg->sampling}};
    if (arg->kind != ARG_SAMPLER && !view_as_image(k->problem, arg, &wanted.format, k->err))
        return false;
    buffer_role role = k->problem->space->buffers[arg->buffer].role;
    for (b->resource = 0; b->resource < whole->resource_count; b->resource++)
        if (resource_hash(&whole->resources[b->resource]) == resource_hash(&wanted)) {
            b->is_up_to_date = role == ROLE_IN || role == ROLE_TABLE;
            return true;
        }
    if (!(whole->resources =
              arena_grow(k->memory, whole->resources, whole->resource_count, sizeof wanted)))
        return fail_memory(k->err);
    whole->resources[whole->resource_count++] = wanted;
    return true;
}

static bool bind(packer *k, const argument *arg, void *at) {
    binding *b = &k->op->bindings[k->op->binding_count++];
    *b = (binding){.kind = arg->kind,
                   .at = at,
                   .store = arg->kind == ARG_SAMPLER ? 0 : k->stores[arg->buffer]};
    if (arg->kind == ARG_BUFFER)
        return view_offset(k->problem, arg, &b->offset, k->err);
    if (arg->kind != ARG_TENSOR_MAP)
        return bind_resource(k, arg, b);
    tensor_layout *tensor = arena_array(k->memory, 1, sizeof *tensor);
    b->tensor = tensor;
    return tensor ? view_as_tensor(k->problem, arg, tensor, k->err) : fail_memory(k->err);
}

static bool pack(packer *k, const argument *arg, char *at) {
    if (arg->kind == ARG_NUMBER)
        return pack_number(k, arg, at);
    if (arg->kind != ARG_STRUCT)
        return arg->kind == ARG_NULL || bind(k, arg, at);
    for (size_t i = 0, offset = 0; i < arg->field_count; i++) {
        layout field = layout_of(k->problem, &arg->fields[i]);
        offset = align_up(offset, field.alignment);
        if (!pack(k, &arg->fields[i], at + offset))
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

static parameter_kind kind_of(const problem *p, const argument *arg) {
    static const parameter_kind kinds[] = {
        [ARG_BUFFER] = PARAMETER_BUFFER,    [ARG_STRUCT] = PARAMETER_OPAQUE,
        [ARG_NULL] = PARAMETER_BUFFER,      [ARG_TEXTURE] = PARAMETER_IMAGE,
        [ARG_SURFACE] = PARAMETER_IMAGE,    [ARG_SAMPLER] = PARAMETER_SAMPLER,
        [ARG_TENSOR_MAP] = PARAMETER_OPAQUE};
    if (arg->kind != ARG_NUMBER)
        return kinds[arg->kind];
    element_type type = type_of(p, arg);
    if (type_component(type) != type)
        return PARAMETER_OPAQUE;
    /* A kernel takes the other floats as structs or as their bits. */
    return type >= TYPE_F16 && type <= TYPE_F64 ? PARAMETER_FLOAT : PARAMETER_INTEGER;
}

static bool add_argument(packer *k, const argument *arg, char *at, size_t bytes) {
    launch *l = &k->op->launch;
    if (arg->kind == ARG_LOCAL)
        return add_local(k->problem, arg, k->op, k->err);
    if (arg->kind == ARG_SAMPLER && !BACKEND_TRAITS[k->problem->device.backend].has_samplers)
        return true;
    k->op->kinds[l->arg_count] = kind_of(k->problem, arg);
    l->args[l->arg_count] = at;
    l->arg_bytes[l->arg_count++] = bytes;
    return pack(k, arg, at);
}

bool arguments_resolve(arena *memory, const problem *p, const size_t *stores, schedule *whole,
                       operation *op, kerf_error *err) {
    const argument *list = &op->step->args;
    packer k = {memory, p, stores, whole, op, err};
    launch *l = &op->launch;
    layout all = layout_of(p, list);
    char *bytes = arena_array(memory, all.bytes, 1);
    if (!bytes || !(l->args = arena_array(memory, list->field_count, sizeof *l->args)) ||
        !(l->arg_bytes = arena_array(memory, list->field_count, sizeof *l->arg_bytes)) ||
        !(op->kinds = arena_array(memory, list->field_count, sizeof *op->kinds)) ||
        !(op->bindings = arena_array(memory, all.bound, sizeof *op->bindings)))
        return fail_memory(err);
    for (size_t i = 0, offset = 0; i < list->field_count; i++) {
        layout own = layout_of(p, &list->fields[i]);
        offset = align_up(offset, own.alignment);
        if (!add_argument(&k, &list->fields[i], bytes + offset, own.bytes))
            return fail_at(err, "args: [%zu]", i);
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
    case PARAMETER_IMAGE:
        return "a texture or surface";
    case PARAMETER_SAMPLER:
        return "a sampler";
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
    /* A struct is the way to give any bits, such as those of a NaN. */
    bool is_number = wanted == PARAMETER_INTEGER || wanted == PARAMETER_FLOAT;
    return wanted == given || (is_number && given == PARAMETER_OPAQUE);
}

/* A null one may be a texture that this configuration does not read. */
static bool passes_texture(const argument *arg) {
    for (size_t i = 0; i < arg->field_count; i++)
        if (passes_texture(&arg->fields[i]))
            return true;
    return arg->kind == ARG_TEXTURE || arg->kind == ARG_SURFACE || arg->kind == ARG_NULL;
}

bool arguments_check(const operation *op, const char *parameters, kerf_error *err) {
    size_t count = 0;
    for (const char *at = parameters; *at == ' '; at += 1 + strcspn(at + 1, " \n")) {
        count += at[1] != PARAMETER_USES_TEXTURES;
        if (at[1] == PARAMETER_USES_TEXTURES && !passes_texture(&op->step->args))
            return fail_input(
                err,
                "%s uses a texture or surface, but the space passes none; write {\"texture\": BUFFER} or {\"surface\": BUFFER}",
                op->kernel);
    }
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
        if (op->kinds[i] != PARAMETER_BUFFER && op->kinds[i] != PARAMETER_IMAGE &&
            op->kinds[i] != PARAMETER_SAMPLER)
            error_append(err, " of %zu bytes", op->launch.arg_bytes[i]);
        return false;
    }
    return true;
}
