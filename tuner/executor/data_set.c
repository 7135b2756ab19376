#include "tuner/executor/data_set.h"

#include "base/hash.h"
#include "base/rng.h"
#include "tuner/images/picture.h"
#include "tuner/space/fill.h"

#include <math.h>
#include <string.h>

static bool check_array(const kerf_array *array, bool is_expected, const problem *p,
                        kerf_error *err) {
    const space *s = p->space;
    const char *field = is_expected ? "expected" : "inputs", *names[MAX_BUFFERS];
    if (!array->name || !array->data)
        return fail_input(err, "`%s`: an array has no name, or no data", field);
    size_t count = 0, bytes;
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        if (is_expected ? buffer_is_output(b) : buffer_is_input(b))
            names[count++] = b->name;
    if (name_index(array->name, names, count) < 0) {
        error_set(err, KERF_BAD_INPUT, "`%s`: %s has no %s \"%s\"", field, s->name,
                  is_expected ? "output" : "input", array->name);
        error_suggest(err, array->name, names, count);
        return false;
    }
    return problem_buffer_bytes(p, &s->buffers[space_find_buffer(s, array->name)], &bytes, err) &&
           (array->bytes == bytes ||
            fail_input(err, "`%s`: %s has %zu bytes, but the buffer takes %zu at this size", field,
                       array->name, array->bytes, bytes));
}

bool data_source_check(const kerf_problem *asked, const problem *p, kerf_error *err) {
    if ((asked->input_count && !asked->inputs) || (asked->expected_count && !asked->expected))
        return fail_input(err, "a list of arrays is NULL, but its count is not 0");
    for (size_t i = 0; i < asked->input_count; i++)
        if (!check_array(&asked->inputs[i], false, p, err))
            return false;
    for (size_t i = 0; i < asked->expected_count; i++)
        if (!check_array(&asked->expected[i], true, p, err))
            return false;
    return true;
}

static bool has_function(const data_set *data) {
    return data->source.asked && data->source.asked->reference;
}

static bool has_any(const given_array *arrays, int but_for) {
    for (int i = 0; i < MAX_BUFFERS; i++)
        if (arrays[i].data && i != but_for)
            return true;
    return false;
}

static void *make_array(data_set *data, const problem *p, const buffer *b, given_array *out,
                        kerf_error *err) {
    if (!problem_buffer_bytes(p, b, &out->bytes, err))
        return NULL;
    void *made = arena_array(&data->memory, out->bytes, 1);
    if (!made)
        error_set(err, KERF_NO_MEMORY, "no room on the host for the buffer %s", b->name);
    out->data = made;
    return made;
}

static bool generate(data_set *data, const problem *p, const buffer *b, const fill *how,
                     given_array *out, kerf_error *err) {
    void *made = make_array(data, p, b, out, err);
    return made && fill_generate(p, b, how, picture_decode, made, out->bytes, err);
}

static void borrow(const space *s, const kerf_array *arrays, size_t count, given_array *out) {
    for (size_t i = 0; i < count; i++)
        out[space_find_buffer(s, arrays[i].name)] = (given_array){arrays[i].data, arrays[i].bytes};
}

static bool render_image(data_set *data, kerf_error *err) {
    const problem *p = &data->problem;
    size_t index;
    if (!picture_find_buffer(p->space, &index, err))
        return false;
    void *pixels = make_array(data, p, &p->space->buffers[index], &data->own.inputs[index], err);
    data->image_buffer = (int)index;
    return pixels && picture_render(data->source.picture, p, index, pixels, err);
}

/* If one expected output comes from a file, the worker compares only those that it is given. */
static bool read_files(data_set *data, kerf_error *err) {
    const problem *p = &data->problem;
    const space *s = p->space;
    case_arrays *own = &data->own;
    bool expects_file = false;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        expects_file |= b->expected && b->expected->kind == FILL_FILE;
        if (buffer_is_input(b) && b->fill.kind == FILL_FILE && !own->inputs[i].data &&
            !generate(data, p, b, &b->fill, &own->inputs[i], err))
            return false;
    }
    if (!expects_file || has_any(own->expected, -1) || has_function(data))
        return true;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (s->buffers[i].expected &&
            !generate(data, p, &s->buffers[i], s->buffers[i].expected, &own->expected[i], err))
            return false;
    return true;
}

/* The caller's function must see every input, so the worker can invent none. */
static bool invent_missing_inputs(data_set *data, const problem *p, uint64_t seed,
                                  case_arrays *arrays, kerf_error *err) {
    for (size_t i = 0; i < p->space->buffer_count; i++) {
        const buffer *b = &p->space->buffers[i];
        fill seeded = b->fill;
        seeded.seed = seed;
        if (buffer_is_input(b) && !arrays->inputs[i].data &&
            !generate(data, p, b, &seeded, &arrays->inputs[i], err))
            return false;
    }
    return true;
}

bool data_set_open(data_set *data, const problem *p, const value_index *reference_config,
                   data_source source, uint64_t serial, kerf_error *err) {
    *data = (data_set){.problem = *p, .source = source, .own.serial = serial, .image_buffer = -1};
    problem_bind(&data->problem, reference_config);
    if (source.asked) {
        borrow(p->space, source.asked->inputs, source.asked->input_count, data->own.inputs);
        borrow(p->space, source.asked->expected, source.asked->expected_count, data->own.expected);
    }
    if ((source.picture && !render_image(data, err)) || !read_files(data, err))
        return false;
    if (!has_function(data) || has_any(data->own.expected, -1))
        return true;
    return invent_missing_inputs(data, &data->problem, 0, &data->own, err) &&
           data_set_call_reference(data, &data->problem, &data->own, err);
}

void data_set_close(data_set *data) {
    map_free(&data->other_cases);
    arena_free(&data->memory);
}

static answer_source find_answer(const data_set *data) {
    reference_kind kind = data->problem.space->reference;
    if (has_function(data))
        return ANSWER_COMPUTED;
    if (has_any(data->own.expected, -1))
        return ANSWER_GIVEN;
    if (kind == REFERENCE_EXPECTED)
        return ANSWER_FORMULA;
    return kind == REFERENCE_DEFAULT ? ANSWER_DEFAULT : ANSWER_COMPUTED;
}

void data_set_describe(const data_set *data, opened_problem *out) {
    const space *s = data->problem.space;
    out->answer = find_answer(data);
    out->has_given_inputs = has_any(data->own.inputs, data->image_buffer);
    out->has_random_inputs = has_function(data);
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        bool is_invented = !data->own.inputs[i].data || (int)i == data->image_buffer;
        out->has_random_inputs |= buffer_is_input(b) && is_invented && b->fill.kind < FILL_VALUE;
    }
}

/* Integers may be indices or counts, so only floats change. As in the worker, a seed that is a
 * multiple of 4 makes them all negative. */
static void give_signs(element_type type, void *elements, size_t bytes, uint64_t seed,
                       size_t buffer_index) {
    rng random = {hash_number(seed, buffer_index)};
    for (char *at = elements; type_is_float(type) && at < (char *)elements + bytes;
         at += type_bytes(type)) {
        double sign = seed % 4 == 0 || rng_next(&random) & 1 ? -1 : 1;
        element_store(type, at, value_real(sign * fabs(element_load(type, at))));
    }
}

static bool adapt_input(data_set *data, const test_case *on, const problem *bound, size_t index,
                        given_array *out, kerf_error *err) {
    const buffer *b = &bound->space->buffers[index];
    bool takes_signs = on->signed_inputs && has_function(data);
    if (same_sizes(bound, &data->problem) && !takes_signs) {
        *out = data->own.inputs[index];
        return true;
    }
    void *made = make_array(data, bound, b, out, err);
    if (!made || !array_resize(b, &data->problem, data->own.inputs[index].data, bound, made, err))
        return false;
    if (takes_signs)
        give_signs(problem_buffer_type(bound, b), made, out->bytes, on->seed, index);
    return true;
}

static bool make_case(data_set *data, const test_case *on, case_arrays *out, kerf_error *err) {
    problem bound = on->problem;
    problem_bind(&bound, on->reference_config);
    /* An image is there to make the timing true to life. Checks take invented pixels. */
    bool keeps_image = on->seed == 0 && same_sizes(&bound, &data->problem);
    out->serial = data->own.serial;
    for (size_t i = 0; i < bound.space->buffer_count; i++)
        if (data->own.inputs[i].data && ((int)i != data->image_buffer || keeps_image) &&
            !adapt_input(data, on, &bound, i, &out->inputs[i], err))
            return false;
    if (on->against_default)
        return true;
    if (has_function(data))
        return invent_missing_inputs(data, &bound, on->seed, out, err) &&
               data_set_call_reference(data, &bound, out, err);
    if (same_sizes(&bound, &data->problem))
        memcpy(out->expected, data->own.expected, sizeof out->expected);
    return true;
}

const case_arrays *data_set_arrays(data_set *data, const test_case *on, kerf_error *err) {
    if (on->seed == 0 && !on->against_default && same_sizes(&on->problem, &data->problem))
        return &data->own;
    uint64_t key = test_case_hash(on);
    case_arrays *arrays = map_get(&data->other_cases, key);
    if (arrays)
        return arrays;
    arrays = arena_array(&data->memory, 1, sizeof *arrays);
    if (arrays && !make_case(data, on, arrays, err))
        return NULL;
    if (arrays && map_put(&data->other_cases, key, arrays))
        return arrays;
    (void)fail_memory(err);
    return NULL;
}
