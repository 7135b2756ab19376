#include "tuner/plan/schedule.h"

#include "tuner/plan/arguments.h"
#include "tuner/plan/buffer_views.h"

#include <ctype.h>
#include <string.h>

typedef struct resolver {
    arena *memory;
    problem *problem;
    schedule *out;
    size_t stores[MAX_BUFFERS]; /* where each buffer's name points, after the swaps so far */
    size_t steps_taken;
    kerf_error *err;
} resolver;

void write_define(text *out, const char *name, value v) {
    short_text digits;
    const char *const parts[] = {"#define ", name, " ", value_text(v, &digits), "\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        text_add(out, parts[i]);
}

value value_in_source(const problem *p, const kernel_source *code, int slot) {
    value v = p->slots[slot];
    if (v.kind != VALUE_STRING || !p->space->names_type[slot] || find_word(code->text, v.string))
        return v;
    int type = name_index(v.string, TYPE_NAMES, TYPE_COUNT);
    return type < 0 ? v : value_string(type_source_name((element_type)type, p->space->backend));
}

static operation *add_operation(resolver *r, operation fields) {
    enum { MAX_MEMORY = 256 << 20 };
    schedule *s = r->out;
    if (s->count == MAX_OPERATIONS || r->memory->total_bytes > MAX_MEMORY)
        return (void)fail_input(r->err, "the steps pass the limit of %d operations or %d MB",
                                MAX_OPERATIONS, MAX_MEMORY >> 20),
               NULL;
    if (!(s->operations = arena_grow(r->memory, s->operations, s->count, sizeof fields)))
        return (void)fail_memory(r->err), NULL;
    s->operations[s->count] = fields;
    return &s->operations[s->count++];
}

/* Of the parameter or constant of that name, or -1. */
static int find_macro_slot(const space *s, const char *name) {
    int index = space_find_parameter(s, name);
    if (index >= 0)
        return SLOT_PARAMETERS + index;
    index = named_values_find(&s->constants, name);
    return index >= 0 ? SLOT_CONSTANTS + index : -1;
}

/* "step<T, BX>" becomes "step<double, 64>". */
static const char *substitute_template(resolver *r, const step *s) {
    const char *kernel_name = s->kernel;
    const char *at = strchr(kernel_name, '<');
    if (!at)
        return kernel_name;
    text name = {0};
    text_append(&name, kernel_name, (size_t)(at - kernel_name));
    while (*at) {
        char word[256];
        size_t length = 0;
        while (length + 1 < sizeof word &&
               (isalnum((unsigned char)at[length]) || at[length] == '_'))
            length++;
        length += length == 0;
        memcpy(word, at, length);
        word[length] = '\0';
        int slot = find_macro_slot(r->problem->space, word);
        short_text digits;
        text_add(&name, slot < 0
                            ? word
                            : value_text(value_in_source(r->problem, s->source, slot), &digits));
        at += length;
    }
    return text_finish(&name, r->memory);
}

static bool resolve_defines(resolver *r, const step *s, operation *op) {
    text lines = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < s->defines.count; i++) {
        const named_value *define = &s->defines.items[i];
        value v;
        ok = expr_eval(define->formula, r->problem->slots, r->memory, &v, r->err);
        if (ok && (v.kind == VALUE_LIST || (v.kind == VALUE_STRING && strpbrk(v.string, "\r\n"))))
            ok = fail_input(r->err, "expected a number or a one-line string");
        if (ok)
            write_define(&lines, define->name, v);
        else
            error_prefix(r->err, "defines: %s", define->name);
    }
    op->defines = text_finish(&lines, r->memory);
    return ok && (op->defines || fail_memory(r->err));
}

static bool resolve_axes(resolver *r, expr_list axes, const int64_t *limits, const char *what,
                         uint64_t *out) {
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t length = 1;
        if (axis < axes.count &&
            !expr_count(axes.items[axis], r->problem->slots, 1, &length, r->err))
            return fail_at(r->err, "%s", what);
        if (length > limits[axis])
            return fail(r->err, KERF_LAUNCH_FAILED,
                        "a %s of %lld along %c, but the device allows %lld", what,
                        (long long)length, "xyz"[axis], (long long)limits[axis]);
        out[axis] = (uint64_t)length;
    }
    return true;
}

static bool resolve_cooperation(resolver *r, const step *s, launch *out) {
    enum { LARGEST_CLUSTER = 16 };
    static const int64_t limits[3] = {LARGEST_CLUSTER, LARGEST_CLUSTER, LARGEST_CLUSTER};
    const device_model *device = &r->problem->device;
    if ((out->cooperative = s->cooperative) &&
        !BACKEND_TRAITS[device->backend].has_cooperative_launches)
        return fail(
            r->err, KERF_LAUNCH_FAILED,
            "cooperative launches need CUDA; use a CUDA device, or give the step a \"when\" on device.backend");
    uint64_t cluster[3];
    if (!resolve_axes(r, s->cluster, limits, "cluster", cluster))
        return false;
    uint64_t blocks = cluster[0] * cluster[1] * cluster[2];
    if (blocks == 1)
        return true;
    if (!device_check_clusters(device, "clusters", r->err))
        return false;
    if (blocks > LARGEST_CLUSTER)
        return fail(r->err, KERF_LAUNCH_FAILED, "a cluster of %llu blocks, but the limit is %d",
                    (unsigned long long)blocks, LARGEST_CLUSTER);
    for (size_t axis = 0; axis < 3; axis++)
        if (out->grid[axis] % (out->cluster[axis] = cluster[axis]))
            return fail(r->err, KERF_LAUNCH_FAILED,
                        "a grid of %llu along %c is no multiple of its cluster, %llu",
                        (unsigned long long)out->grid[axis], "xyz"[axis],
                        (unsigned long long)cluster[axis]);
    return true;
}

static bool resolve_launch(resolver *r, const step *s) {
    const device_model *device = &r->problem->device;
    operation *op = add_operation(r, (operation){.kind = STEP_LAUNCH, .step = s});
    int64_t shared = 0;
    if (!op || !resolve_axes(r, s->block, device->max_block, "block", op->launch.block) ||
        !resolve_axes(r, s->grid, device->max_grid, "grid", op->launch.grid) ||
        !resolve_defines(r, s, op))
        return false;
    if (s->shared && BACKEND_TRAITS[device->backend].has_dynamic_shared &&
        !expr_count(s->shared, r->problem->slots, 0, &shared, r->err))
        return fail_at(r->err, "shared");
    op->launch.shared_bytes = (uint64_t)shared;
    if (s->driver_block &&
        !expr_test(s->driver_block, r->problem->slots, &op->launch.driver_block, r->err))
        return fail_at(r->err, "driver_block");
    if (!arguments_resolve(r->memory, r->problem, r->stores, r->out, op, r->err) ||
        !resolve_cooperation(r, s, &op->launch))
        return false;
    for (size_t i = 0; i < MAX_LOOPS; i++)
        op->passes[i] = r->problem->slots[SLOT_LOOPS + i].integer;
    double threads =
        (double)op->launch.block[0] * (double)op->launch.block[1] * (double)op->launch.block[2];
    if (threads > (double)device->max_threads)
        return fail(r->err, KERF_LAUNCH_FAILED,
                    "a block of %.0f threads, but the device allows %lld", threads,
                    (long long)device->max_threads);
    if (op->launch.shared_bytes + op->local_bytes > (uint64_t)device->max_shared)
        return fail(r->err, KERF_LAUNCH_FAILED,
                    "%llu bytes of shared memory, but the device allows %lld",
                    (unsigned long long)op->launch.shared_bytes + op->local_bytes,
                    (long long)device->max_shared);
    return (op->kernel = substitute_template(r, s)) || fail_memory(r->err);
}

static bool resolve_fill(resolver *r, const step *s) {
    element_type type = problem_buffer_type(r->problem, &r->problem->space->buffers[s->buffer]);
    value number;
    uint32_t words[4] = {0};
    if (!expr_number(s->value, r->problem->slots, &number, r->err) ||
        !element_check(type, number, r->err))
        return fail_at(r->err, "value");
    element_store(type, words, number);
    if (type_bytes(type) >= 8 && (words[0] != words[1] || (type == TYPE_C128 && words[0])))
        return fail_input(r->err,
                          "value: an 8-byte element's halves must be equal, as in 0; use a kernel");
    size_t store = r->stores[s->buffer], bytes = r->out->store_bytes[store];
    return !bytes || add_operation(r, (operation){.kind = STEP_FILL,
                                                  .store = store,
                                                  .bytes = bytes,
                                                  .pattern = words[0],
                                                  .pattern_bytes =
                                                      type_bytes(type) < 4 ? type_bytes(type) : 4});
}

static bool add_copy(resolver *r, size_t to, size_t from) {
    size_t bytes = r->out->store_bytes[from];
    if (bytes > r->out->store_bytes[to])
        return fail_input(r->err, "it copies %zu bytes into %zu", bytes, r->out->store_bytes[to]);
    return !bytes ||
           add_operation(r,
                         (operation){.kind = STEP_COPY, .store = to, .from = from, .bytes = bytes});
}

static bool resolve_steps(resolver *r, const step_list *steps);

static bool resolve_repeat(resolver *r, const step *s) {
    int64_t passes;
    if (!expr_count(s->value, r->problem->slots, 0, &passes, r->err))
        return fail_at(r->err, "repeat");
    if (r->out->store_bytes[s->buffer] != r->out->store_bytes[s->other])
        return fail_input(r->err, "swap: the two buffers differ in size");
    for (int64_t pass = 0; pass < passes; pass++) {
        r->problem->slots[s->index_slot] = value_int(pass);
        if (!resolve_steps(r, &s->body))
            return fail_at(r->err, "steps");
        size_t first = r->stores[s->buffer];
        r->stores[s->buffer] = r->stores[s->other];
        r->stores[s->other] = first;
    }
    return true;
}

static bool resolve_step(resolver *r, const step *s) {
    bool wanted = true;
    if (++r->steps_taken > 10 * MAX_OPERATIONS)
        return fail_input(r->err, "the repeats pass the limit of %d steps", 10 * MAX_OPERATIONS);
    if (s->when && !expr_test(s->when, r->problem->slots, &wanted, r->err))
        return fail_at(r->err, "when");
    if (!wanted)
        return true;
    return s->kind == STEP_LAUNCH ? resolve_launch(r, s)
           : s->kind == STEP_FILL ? resolve_fill(r, s)
           : s->kind == STEP_COPY ? add_copy(r, r->stores[s->other], r->stores[s->buffer])
                                  : resolve_repeat(r, s);
}

static bool resolve_steps(resolver *r, const step_list *steps) {
    for (size_t i = 0; i < steps->count; i++) {
        const step *s = &steps->items[i];
        if (!resolve_step(r, s))
            return s->kernel ? fail_at(r->err, "%s", s->kernel) : fail_at(r->err, "[%zu]", i);
    }
    return true;
}

/* Callers expect each output in the memory that they passed for it. */
static bool bring_outputs_home(resolver *r) {
    const space *sp = r->problem->space;
    for (size_t i = 0; i < sp->buffer_count; i++) {
        size_t at = r->stores[i];
        if (at == i || !buffer_is_output(&sp->buffers[i]) || !buffer_is_output(&sp->buffers[at]))
            continue;
        r->stores[i] = r->out->store_count++; /* it is in another output's home: move it aside */
        r->out->store_bytes[r->stores[i]] = r->out->store_bytes[at];
        if (!add_copy(r, r->stores[i], at))
            return false;
    }
    for (size_t i = 0; i < sp->buffer_count; i++)
        if (r->stores[i] != i && buffer_is_output(&sp->buffers[i]) && !add_copy(r, i, r->stores[i]))
            return false;
    return true;
}

bool schedule_resolve(arena *memory, problem *p, const step_list *steps, schedule *out,
                      kerf_error *err) {
    *out = (schedule){.store_count = p->space->buffer_count,
                      .split = p->slots[SLOT_SIZES + p->space->split]};
    resolver r = {.memory = memory, .problem = p, .out = out, .err = err};
    for (size_t i = 0; i < out->store_count; i++) {
        r.stores[i] = i;
        if (!problem_buffer_bytes(p, &p->space->buffers[i], &out->store_bytes[i], err))
            return false;
    }
    if (!resolve_steps(&r, steps) || !bring_outputs_home(&r))
        return fail_at(err, "launches");
    return out->count || fail_input(err, "launches: every step is skipped");
}
