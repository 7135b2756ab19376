#include "tuner/space/problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* For a device known only by name: a grid sized for a middling GPU runs tolerably on most. */
enum { ASSUMED_COMPUTE_UNITS = 48 };

static void copy_values(value *slots, const named_values *list) {
    for (size_t i = 0; i < list->count; i++)
        slots[i] = list->items[i].value;
}

void problem_init(problem *p, const space *s, const device_model *device) {
    *p = (problem){.space = s, .device = *device};
    memset(p->pins, 0xFF, sizeof p->pins);
    copy_values(p->slots + SLOT_SIZES, &s->sizes);
    copy_values(p->slots + SLOT_CONSTANTS, &s->constants);
    copy_values(p->slots + SLOT_SCALARS, &s->scalars);
    p->slots[SLOT_BACKEND] = value_string(BACKEND_NAMES[device->backend]);
    p->slots[SLOT_MAX_THREADS] = value_int(device->max_threads);
    p->slots[SLOT_MAX_SHARED] = value_int(device->max_shared);
    p->slots[SLOT_COMPUTE_UNITS] =
        value_int(device->compute_units ? device->compute_units : ASSUMED_COMPUTE_UNITS);
    p->slots[SLOT_WARP_SIZE] = value_int(device->warp_size);
    p->slots[SLOT_COMPUTE_CAPABILITY] = value_int(model_compute_capability(device));
    p->slots[SLOT_HAS_F64] = value_int(device->has_f64);
    p->slots[SLOT_IS_CPU] = value_int(device->is_cpu);
}

static bool pin(problem *p, size_t index, value v, kerf_error *err) {
    const parameter *param = &p->space->parameters[index];
    if ((p->pins[index] = parameter_find(param, v)) != NO_VALUE)
        return true;
    /* Typed, the string "2.0" arrives as the number 2. */
    for (size_t i = 0; i < param->value_count; i++)
        if (param->values[i].kind == VALUE_STRING &&
            value_equal(value_from_text(param->values[i].string), v)) {
            p->pins[index] = (value_index)i;
            return true;
        }
    short_text digits;
    error_set(err, KERF_BAD_INPUT, "%s is not among the values of %s:", value_text(v, &digits),
              param->name);
    for (size_t i = 0; i < param->value_count && i < 64; i++)
        error_append(err, "%s %s", i ? "," : "", value_text(param->values[i], &digits));
    return false;
}

static bool fail_unknown(const space *s, const char *name, kerf_error *err) {
    const char *names[MAX_SETTINGS];
    size_t count = space_setting_names(s, names);
    error_set(err, KERF_BAD_INPUT, "%s has no size, constant, scalar or parameter \"%s\"", s->name,
              name);
    if (space_lacks_for_objective(s, name))
        error_append(err, " under the kernel objective; ask for end-to-end");
    else
        error_suggest(err, name, names, count);
    return false;
}

bool problem_set(problem *p, const char *name, value v, kerf_error *err) {
    const space *s = p->space;
    short_text digits;
    int index;
    if ((index = named_values_find(&s->sizes, name)) >= 0) {
        p->slots[SLOT_SIZES + index] = v;
        return (v.kind == VALUE_INT && v.integer > 0) ||
               fail_input(err, "the size %s must be a whole number above 0, not %s", name,
                          value_text(v, &digits));
    }
    bool needs_number = true;
    if ((index = named_values_find(&s->constants, name)) >= 0) {
        needs_number = value_is_number(s->constants.items[index].value);
        p->slots[SLOT_CONSTANTS + index] = v;
        element_type type;
        if (s->names_type[SLOT_CONSTANTS + index] && !type_from_name(value_text(v, &digits), &type))
            return fail_input(err, "%s must name a type, such as f32 or float, not \"%s\"", name,
                              value_text(v, &digits));
    } else if ((index = named_values_find(&s->scalars, name)) >= 0) {
        p->slots[SLOT_SCALARS + index] = v;
        p->given_scalars |= UINT64_C(1) << index;
    } else if ((index = space_find_parameter(s, name)) >= 0) {
        return pin(p, (size_t)index, v, err);
    } else {
        return fail_unknown(s, name, err);
    }
    if (v.kind == VALUE_STRING && !needs_number)
        return !strpbrk(v.string, "\r\n") || fail_input(err, "%s must be one line", name);
    return isfinite(value_number(v)) ||
           fail_input(err, "%s must be a number, such as 2 or 1.5, not \"%s\"", name,
                      value_text(v, &digits));
}

bool problem_set_text(problem *p, const char *name, const char *typed, kerf_error *err) {
    const named_values *constants = &p->space->constants;
    int index = named_values_find(constants, name);
    value v = value_from_text(typed);
    short_text digits;
    if (index >= 0 && constants->items[index].value.kind == VALUE_STRING &&
        (strcmp(typed, constants->items[index].value.string) == 0 ||
         strcmp(typed, value_text(v, &digits)) != 0))
        v = value_string(typed);
    return problem_set(p, name, v, err);
}

static void append_values_read(const problem *p, const expr *e, const named_values *list, int first,
                               kerf_error *err) {
    short_text digits;
    for (size_t i = 0; i < list->count; i++)
        if (expr_slots_read(e, first + (int)i, 1))
            error_append(err, "; %s is %s", list->items[i].name,
                         value_text(p->slots[first + i], &digits));
}

static bool fail_requirement(const problem *p, const expr *e, kerf_error *err) {
    const space *s = p->space;
    if (expr_slots_read(e, SLOT_BACKEND, SLOT_LOOPS - SLOT_BACKEND))
        return fail(err, KERF_NO_DEVICE, "%s requires %s, which %s does not meet", s->name,
                    e->source, p->device.name);
    error_set(err, KERF_BAD_INPUT, "%s requires %s", s->name, e->source);
    append_values_read(p, e, &s->sizes, SLOT_SIZES, err);
    append_values_read(p, e, &s->constants, SLOT_CONSTANTS, err);
    append_values_read(p, e, &s->scalars, SLOT_SCALARS, err);
    return false;
}

static bool work_out_tolerance(const problem *p, tolerance *own, kerf_error *err) {
    double *amounts[TOLERANCE_AMOUNTS] = {&own->abs, &own->rel, &own->share, &own->count};
    for (size_t i = 0; i < TOLERANCE_AMOUNTS; i++) {
        if (!own->formulas[i])
            continue;
        arena memory = {0};
        value v;
        bool ok = expr_eval(own->formulas[i], p->slots, &memory, &v, err);
        bool is_usual = ok && v.kind == VALUE_STRING && strcmp(v.string, "usual") == 0;
        arena_free(&memory);
        if (!ok)
            return false;
        if (is_usual)
            continue;
        if (!value_is_number(v) || !(value_number(v) >= 0))
            return fail_input(err, "%.120s must give a number from 0 up, or 'usual'",
                              own->formulas[i]->source);
        *amounts[i] = value_number(v);
    }
    return true;
}

tolerance problem_tolerance(const problem *p, const buffer *b) {
    tolerance own = b->tolerance;
    kerf_error ignored;
    work_out_tolerance(p, &own, &ignored);
    return own;
}

bool problem_finish(problem *p, kerf_error *err) {
    const space *s = p->space;
    for (size_t i = 0; i < s->scalars.count; i++) {
        const named_value *scalar = &s->scalars.items[i];
        if (scalar->formula && !(p->given_scalars >> i & 1) &&
            !expr_number(scalar->formula, p->slots, &p->slots[SLOT_SCALARS + i], err))
            return fail_at(err, "%s: scalars: %s", s->origin, scalar->name);
    }
    for (size_t i = 0; i < s->requirements.count; i++) {
        bool met;
        if (!expr_test(s->requirements.items[i], p->slots, &met, err))
            return fail_at(err, "%s: requires", s->origin);
        if (!met)
            return fail_requirement(p, s->requirements.items[i], err);
    }
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        tolerance own = b->tolerance;
        if (buffer_is_output(b) && !work_out_tolerance(p, &own, err))
            return fail_at(err, "%s: tolerance", s->origin);
    }
    return true;
}

void problem_bind(problem *p, const value_index *config) {
    for (size_t i = 0; i < p->space->parameter_count; i++)
        p->slots[SLOT_PARAMETERS + i] = p->space->parameters[i].values[config[i]];
}

bool problem_meets_pins(const problem *p, const value_index *config) {
    for (size_t i = 0; i < p->space->parameter_count; i++)
        if (p->pins[i] != NO_VALUE && p->pins[i] != config[i])
            return false;
    return true;
}

const expr *problem_broken_constraint(problem *p, const value_index *config, kerf_error *err) {
    problem_bind(p, config);
    err->code = KERF_OK;
    bool met;
    for (size_t i = 0; i < p->space->constraints.count; i++)
        if (!expr_test(p->space->constraints.items[i], p->slots, &met, err) || !met)
            return p->space->constraints.items[i];
    return NULL;
}

void problem_limit_threads(problem *p, int64_t threads) {
    p->device.max_threads = threads;
    p->slots[SLOT_MAX_THREADS] = value_int(threads);
}

bool problem_prefers(const problem *p, const value_index *config) {
    const expr_list *preferences = &p->space->preferences;
    if (preferences->count == 0)
        return true;
    problem bound = *p;
    problem_bind(&bound, config);
    kerf_error ignored;
    bool met = true;
    for (size_t i = 0; met && i < preferences->count; i++)
        met = expr_test(preferences->items[i], bound.slots, &met, &ignored) && met;
    return met;
}

bool problem_allows_any_size(const problem *p, const value_index *config) {
    const named_values *scalars = &p->space->scalars;
    problem sizeless = *p;
    memset(sizeless.slots + SLOT_SIZES, 0, MAX_SIZES * sizeof(value));
    kerf_error ignored;
    for (size_t i = 0; i < scalars->count; i++) {
        value *slot = &sizeless.slots[SLOT_SCALARS + i];
        if (scalars->items[i].formula && !(p->given_scalars >> i & 1) &&
            !expr_number(scalars->items[i].formula, sizeless.slots, slot, &ignored))
            *slot = (value){0};
    }
    return !problem_broken_constraint(&sizeless, config, &ignored);
}

element_type problem_type(const problem *p, const expr *type_name) {
    const space *s = p->space;
    int index = space_find_parameter(s, type_name->source);
    int slot = index >= 0 ? SLOT_PARAMETERS + index
                          : SLOT_CONSTANTS + named_values_find(&s->constants, type_name->source);
    value name = p->slots[slot];
    if (name.kind == VALUE_UNSET) {
        bool pinned = p->pins[index] != NO_VALUE;
        name = s->parameters[index].values[pinned ? p->pins[index] : s->default_config[index]];
    }
    element_type type = TYPE_U8;
    type_from_name(name.string, &type); /* each was checked when it was read or set */
    return type;
}

/* The last of three axes holds channels if it is at most 4, whatever the size. */
static bool has_channels(const buffer *b, const int64_t *lengths) {
    return b->shape.count == 3 && lengths[2] <= 4 &&
           !expr_slots_read(b->shape.items[2], SLOT_SIZES, MAX_SIZES);
}

static bool fail_too_large(const buffer *b, kerf_error *err) {
    return fail_input(err, "the buffer %s is too large for any device; use a smaller size",
                      b->name);
}

bool problem_buffer_layout(const problem *p, const buffer *b, buffer_layout *out, kerf_error *err) {
    int64_t lengths[MAX_AXES];
    for (size_t axis = 0; axis < b->shape.count; axis++)
        if (!expr_count(b->shape.items[axis], p->slots, buffer_is_external(b), &lengths[axis], err))
            return fail_at(err, "buffers: %s: shape", b->name);
    *out = (buffer_layout){.type = problem_buffer_type(p, b), .rows = 1, .row_length = 1};
    size_t axes_in_row = has_channels(b, lengths) ? 2 : 1;
    for (size_t axis = 0; axis < b->shape.count; axis++) {
        size_t *product = axis + axes_in_row < b->shape.count ? &out->rows : &out->row_length;
        if (__builtin_mul_overflow(*product, lengths[axis], product) || *product > SIZE_MAX / 1024)
            return fail_too_large(b, err);
    }
    int64_t pitch = (int64_t)out->row_length, alignment = 16;
    if (b->alignment && !expr_count(b->alignment, p->slots, 1, &alignment, err))
        return fail_at(err, "buffers: %s: alignment", b->name);
    out->alignment = (size_t)alignment;
    if (b->pitch && !expr_count(b->pitch, p->slots, 0, &pitch, err))
        return fail_at(err, "buffers: %s: pitch", b->name);
    if ((out->pitch = (size_t)pitch) < out->row_length)
        return fail_input(err, "buffers: %s: a pitch of %zu is less than a row's %zu elements",
                          b->name, out->pitch, out->row_length);
    if (__builtin_mul_overflow(out->rows * type_bytes(out->type), out->pitch, &out->bytes) ||
        out->bytes > SIZE_MAX / 1024)
        return fail_too_large(b, err);
    return true;
}

bool layouts_overlap(const void *a, const buffer_layout *of_a, const void *b,
                     const buffer_layout *of_b) {
    if ((uintptr_t)a > (uintptr_t)b)
        return layouts_overlap(b, of_b, a, of_a);
    size_t gap = (uintptr_t)b - (uintptr_t)a, pitch = of_a->pitch * type_bytes(of_a->type);
    if (gap >= layout_reach(of_a))
        return false;
    bool is_side_by_side = pitch == of_b->pitch * type_bytes(of_b->type) &&
                           gap % pitch >= of_a->row_length * type_bytes(of_a->type) &&
                           gap % pitch + of_b->row_length * type_bytes(of_b->type) <= pitch;
    return !is_side_by_side;
}

bool problem_buffer_bytes(const problem *p, const buffer *b, size_t *out, kerf_error *err) {
    buffer_layout layout;
    if (!problem_buffer_layout(p, b, &layout, err))
        return false;
    *out = layout.bytes;
    return true;
}

double problem_work(const problem *p, const expr *count) {
    value amount;
    kerf_error ignored;
    return count && expr_number(count, p->slots, &amount, &ignored) ? value_number(amount) : 0;
}

static void write_member(text *out, bool is_first, const char *name, value v) {
    text_add(out, is_first ? "\"" : ",\"");
    text_add(out, name);
    text_add(out, "\":");
    value_write_json(out, v);
}

void problem_write_size(const problem *p, text *out) {
    text_add(out, "{");
    for (size_t i = 0; i < p->space->sizes.count; i++)
        write_member(out, i == 0, p->space->sizes.items[i].name, p->slots[SLOT_SIZES + i]);
    text_add(out, "}");
}

bool problem_omits_constant(const problem *p, size_t index) {
    return index >= p->space->first_optional &&
           value_equal(p->slots[SLOT_CONSTANTS + index], p->space->constants.items[index].value);
}

void problem_write_constants(const problem *p, text *out) {
    const named_values *constants = &p->space->constants;
    text_add(out, "{");
    for (size_t i = 0, written = 0; i < constants->count; i++)
        if (!problem_omits_constant(p, i))
            write_member(out, written++ == 0, constants->items[i].name,
                         p->slots[SLOT_CONSTANTS + i]);
    text_add(out, "}");
}

void problem_describe(const problem *p, text *out) {
    const space *s = p->space;
    short_text digits;
    for (size_t i = 0; i < s->sizes.count; i++)
        text_printf(out, "%s%lld", i ? "x" : "", (long long)problem_size(p, i));
    for (size_t i = 0; i < s->constants.count; i++)
        if (!value_equal(p->slots[SLOT_CONSTANTS + i], s->constants.items[i].value))
            text_printf(out, " %s=%s", s->constants.items[i].name,
                        value_text(p->slots[SLOT_CONSTANTS + i], &digits));
}
