#include "cli/init/draft.h"

#include "base/must.h"
#include "cli/init/extent.h"
#include "tuner/space/expr.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct drafter {
    kernel_sketch *k;
    extent extent;
    const char **names; /* in use in the space */
    size_t name_count;
    const char *sizes[KERF_MAX_SIZES], *longest;
    const char *block[3], *block_names[3];
    text size, constants, scalars, parameters, buffers, args;
    bool has_output;
    text *guesses;
} drafter;

PRINTF_LIKE(3) static void add_item(text *list, const char *separator, const char *format, ...) {
    va_list items;
    char *item = NULL;
    va_start(items, format);
    must_succeed(vasprintf(&item, format, items) >= 0);
    va_end(items);
    text_printf(list, "%s%s", list->length ? separator : "", item);
    free(item);
}

static const char AXES[] = "xyz";
static const char INLINE[] = ", ", OWN_LINE[] = ",\n    ";

static const char *claim_name(drafter *d, const char *name) {
    name = is_identifier(name) ? name : "unnamed";
    while (!expr_name_is_allowed(name) || name_index(name, d->names, d->name_count) >= 0 ||
           sketch_find_knob(d->k, name))
        name = must(arena_printf(&d->k->memory, "%s_%zu", name, d->name_count));
    d->names = must(arena_grow(&d->k->memory, d->names, d->name_count, sizeof *d->names));
    return d->names[d->name_count++] = name;
}

static void draft_sizes(drafter *d) {
    extent *e = &d->extent;
    text all = {0};
    if (!e->size_count)
        text_add(d->guesses, "no argument looks like a size, so n stands for one\n");
    e->size_count += e->size_count == 0;
    for (size_t i = 0; i < e->size_count; i++) {
        d->sizes[i] = claim_name(d, e->sizes[i] ? e->sizes[i]->name : "n");
        add_item(&d->size, INLINE, "\"%s\": %d", d->sizes[i], e->length);
        add_item(&all, INLINE, "%s", d->sizes[i]);
    }
    text_printf(d->guesses, "size: %s, at %d\n", all.data, e->length);
    d->longest = must(arena_printf(&d->k->memory, e->size_count > 1 ? "max(%s)" : "%s", all.data));
    text_free(&all);
}

/* Where sizes and axes do not pair off, the longest size is safe for every axis. */
static const char *length_along(const drafter *d, size_t axis) {
    const extent *e = &d->extent;
    return e->size_count == e->rank && e->rank == e->grid_axes ? d->sizes[axis] : d->longest;
}

static void add_parameter(drafter *d, const char *name, int64_t first, const int *choices) {
    add_item(&d->parameters, OWN_LINE, "\"%s\": [%lld", name, (long long)first);
    for (; *choices >= 0; choices++)
        if (*choices != first)
            text_printf(&d->parameters, ", %d", *choices);
    text_add(&d->parameters, "]");
}

static const int *block_choices(const drafter *d, size_t axis) {
    static const int flat[] = {256, 32, 64, 128, 512, 1024, -1}, wide[] = {16, 8, 32, 64, 128, -1},
                     other[] = {4, 1, 2, 8, 16, -1};
    return axis ? other : d->extent.grid_axes == 1 ? flat : wide;
}

static void draft_constant(drafter *d, const knob *n) {
    const char *given = n->type ? n->type : n->usual ? n->usual : "1";
    value number = value_from_text(given);
    text_printf(d->guesses, "%s is fixed at %s\n", n->name, given);
    if (n->type && n->in_template)
        return;
    add_item(&d->constants, INLINE, "\"%s\": ", n->name);
    value_write_json(&d->constants, number.kind == VALUE_INT ? number : value_string(given));
}

static void draft_block_size(drafter *d, const knob *n) {
    for (size_t axis = 0; axis < 3; axis++)
        if (n->block_axes >> axis & 1) {
            d->block[axis] = n->is_fixed ? n->usual : n->name;
            d->block_names[axis] = n->name;
            text_printf(d->guesses, "%s is the block's size along %c%s\n", n->name, AXES[axis],
                        n->is_fixed ? "; to tune it, put its #define under #ifndef" : "");
        }
}

static const int *choices_for(const drafter *d, knob *n, int64_t usual) {
    static const int flag[] = {0, 1, -1}, factor[] = {1, 2, 4, 8, -1}, tile[] = {16, 8, 32, -1};
    n->compared[n->compared_count] = -1;
    if (n->block_axes)
        return block_choices(d, (size_t)__builtin_ctz(n->block_axes));
    if (n->compared_count > 1)
        return n->compared;
    if (n->is_bool || name_has_part(n->name, "use enable with") ||
        (n->in_condition && (uint64_t)usual <= 1 &&
         !name_has_part(n->name, "unroll vec vector tile items")))
        return flag;
    return usual > 8 ? tile : factor;
}

static void draft_knob(drafter *d, knob *n) {
    value usual = n->usual ? value_from_text(n->usual) : value_int(1);
    if (n->is_bool && usual.kind == VALUE_STRING)
        usual = value_int(strcmp(usual.string, "true") == 0);
    draft_block_size(d, n);
    if (n->is_fixed)
        return;
    if (n->type || usual.kind != VALUE_INT ||
        name_has_part(n->name, "radius filter order channels bins steps iterations")) {
        draft_constant(d, n);
        return;
    }
    const int *choices = choices_for(d, n, usual.integer);
    add_parameter(d, n->name, n->usual ? usual.integer : choices[0], choices);
    if (!n->block_axes)
        text_printf(d->guesses, "%s is a parameter%s\n", n->name,
                    choices[0] ? "; if it gives a thread more work, divide the grid by it" : "");
}

/* A block size that names no axis, as in a square tile, serves for y too. */
static void draft_block(drafter *d) {
    const char *x = d->block_names[0];
    if (d->extent.grid_axes == 2 && x && !d->block[1] && !name_has_part(x, "x bx w width")) {
        d->block[1] = d->block[0];
        text_printf(d->guesses, "%s is the block's size along y too\n", x);
    }
    for (size_t axis = 0; axis < d->extent.grid_axes && axis < 3; axis++) {
        static const char *const names[] = {"THREADS_X", "THREADS_Y", "THREADS_Z"};
        if (d->block[axis])
            continue;
        if (axis && !(d->extent.thread_axes >> axis & 1)) {
            d->block[axis] = "1";
            text_printf(d->guesses,
                        "no thread asks for its place along %c, so a block has one there\n",
                        AXES[axis]);
            continue;
        }
        d->block[axis] = claim_name(d, names[axis]);
        add_parameter(d, d->block[axis], *block_choices(d, axis), block_choices(d, axis));
        text_printf(d->guesses, "any block size works along %c, so %s is a parameter\n", AXES[axis],
                    d->block[axis]);
    }
}

static const char *threads_of(drafter *d) {
    text product = {0};
    for (size_t axis = 0; axis < 3; axis++)
        if (d->block[axis])
            add_item(&product, " * ", "%s", d->block[axis]);
    return must(text_finish(&product, &d->k->memory));
}

/* An array of structs is drafted as floats or integers, with room for the padding. */
static size_t elements_in(const variable *v, element_type *type) {
    size_t count = 0;
    if (!v->is_struct) {
        *type = *type == TYPE_COUNT || type_bytes(v->type) > type_bytes(*type) ? v->type : *type;
        return v->lanes;
    }
    for (size_t i = 0; i < v->field_count; i++)
        count += elements_in(&v->fields[i], type);
    return count;
}

static void draft_buffer(drafter *d, const variable *v, bool is_last) {
    const char *name = claim_name(d, v->name), *role = role_guess(d->k, v);
    element_type type = TYPE_COUNT;
    size_t lanes = elements_in(v, &type);
    text shape = {0};
    if (is_last && !d->has_output && strcmp(role, "in") == 0)
        role = "inout";
    d->has_output |= strcmp(role, "in") != 0;
    text_add(&shape, v->in_constant_memory ? "512" : ""); /* GPUs have about 64 KB of it */
    for (size_t axis = v->in_constant_memory ? 0 : d->extent.rank; axis-- > 0;)
        add_item(&shape, INLINE, "\"%s\"", length_along(d, axis));
    if (lanes > 1)
        add_item(&shape, INLINE, "%zu", lanes);
    add_item(&d->buffers, OWN_LINE, "\"%s\": {\"type\": \"%s\", \"shape\": [%s], \"role\": \"%s\"}",
             name, TYPE_NAMES[type == TYPE_COUNT ? TYPE_U8 : type], text_string(&shape), role);
    text_printf(d->guesses, "%s has the role %s and the shape [%s]\n", name, role,
                text_string(&shape));
    text_printf(&d->args, "\"%s\"", name);
    text_free(&shape);
}

static void draft_number(drafter *d, const variable *v) {
    const char *name = NULL;
    for (size_t i = 0; i < d->extent.size_count; i++)
        name = d->extent.sizes[i] == v ? d->sizes[i] : name;
    if (!name) {
        bool is_pitch = name_has_part(v->name, "pitch ld lda ldb ldc");
        const char *number = type_is_float(v->type) ? "0.5" : is_pitch ? length_along(d, 0) : "1";
        name = claim_name(d, v->name);
        add_item(&d->scalars, INLINE, is_pitch ? "\"%s\": \"%s\"" : "\"%s\": %s", name, number);
        text_printf(d->guesses, "%s is a scalar, at %s\n", name, number);
    }
    text_add(&d->args, v->lanes > 1 ? "{\"struct\": [" : "");
    for (size_t lane = 0; lane < v->lanes; lane++)
        text_printf(&d->args, "%s{\"%s\": \"%s\"}", lane ? ", " : "", TYPE_NAMES[v->type], name);
    text_add(&d->args, v->lanes > 1 ? "]}" : "");
}

static void draft_local(drafter *d, const char *name, size_t bytes) {
    text_printf(&d->args, "{\"local\": \"%zu * %s\"}", bytes, threads_of(d));
    text_printf(d->guesses, "%s needs %zu bytes for each thread\n", name, bytes);
}

static void draft_arguments(drafter *d, const variable *list) {
    size_t last_buffer = 0;
    for (size_t i = 0; i < list->field_count; i++)
        last_buffer = list->fields[i].is_pointer && !list->fields[i].is_local ? i : last_buffer;
    for (size_t i = 0; i < list->field_count; i++) {
        const variable *v = &list->fields[i];
        text_add(&d->args, i ? ", " : "");
        if (v->is_local) {
            draft_local(d, v->name, v->is_struct ? 64 : v->lanes * type_bytes(v->type));
        } else if (v->is_pointer) {
            draft_buffer(d, v, i == last_buffer && list == &d->k->arguments);
        } else if (v->is_struct) {
            text_add(&d->args, "{\"struct\": [");
            draft_arguments(d, v);
            text_add(&d->args, "]}");
        } else {
            draft_number(d, v);
        }
    }
}

static void draft_cuda_memory(drafter *d) {
    bool dynamic = false, constant = false;
    for (const token *t = d->k->code.first; t < d->k->code.end; t++) {
        dynamic |= token_is(t, "extern") && token_is(t + 1, "__shared__");
        constant |= token_is(t, "__constant__");
    }
    text_add(&d->args, dynamic && d->args.length ? ", " : "");
    if (dynamic)
        draft_local(d, "dynamic shared memory", 16);
    if (constant)
        text_add(d->guesses,
                 "__constant__ arrays hold zeros until a table has one as its \"symbol\"\n");
}

static void write_launch(drafter *d, text *out) {
    const kernel_sketch *k = d->k;
    text name = {0}, block = {0}, grid = {0};
    text_add(&name, k->qualified_name);
    for (size_t i = 0; i < k->knob_count && k->knobs[i].in_template; i++)
        text_printf(&name, "%s%s", i ? ", " : "<",
                    k->knobs[i].type ? k->knobs[i].type : k->knobs[i].name);
    text_add(&name, k->knob_count && k->knobs->in_template ? ">" : "");
    for (size_t axis = 0; axis < d->extent.grid_axes; axis++) {
        add_item(&block, INLINE, "\"%s\"", d->block[axis]);
        add_item(&grid, INLINE, "\"ceil_div(%s, %s)\"", length_along(d, axis), d->block[axis]);
    }
    text_printf(out,
                "  \"launches\": [{\n    \"kernel\": \"%s\",\n    \"block\": [%s],\n"
                "    \"grid\": [%s],\n    \"args\": [%s]\n  }]\n",
                name.data, block.data, grid.data, text_string(&d->args));
    text_printf(d->guesses, "the grid has a thread for each element: [%s]\n", grid.data);
    text_free(&name), text_free(&block), text_free(&grid);
}

static void write_group(text *out, const char *key, text *members, bool on_own_lines) {
    if (members->length)
        text_printf(out, on_own_lines ? "  \"%s\": {\n    %s\n  },\n" : "  \"%s\": {%s},\n", key,
                    members->data);
    text_free(members);
}

void draft_write(kernel_sketch *k, const char *source_path, text *out, text *guesses) {
    drafter d = {.k = k, .extent = extent_guess(k), .guesses = guesses};
    draft_sizes(&d);
    for (size_t i = 0; i < k->knob_count; i++)
        draft_knob(&d, &k->knobs[i]);
    draft_block(&d);
    draft_arguments(&d, &k->arguments);
    if (k->backend == BACKEND_CUDA)
        draft_cuda_memory(&d);
    text_printf(out, "{\n  \"name\": \"%s\",\n  \"source\": {\"%s\": ", k->name,
                BACKEND_NAMES[k->backend]);
    text_json_string(out, source_path);
    text_add(out, "},\n");
    for (size_t i = 0; i < k->include_count; i++) {
        text_add(out, i ? ", " : "  \"include\": [");
        text_json_string(out, k->includes[i]);
        text_add(out, i + 1 == k->include_count ? "],\n" : "");
    }
    write_group(out, "size", &d.size, false);
    write_group(out, "constants", &d.constants, false);
    write_group(out, "scalars", &d.scalars, false);
    write_group(out, "parameters", &d.parameters, true);
    text_printf(out, "  \"constraints\": [\"%s <= device.max_threads\"],\n", threads_of(&d));
    write_group(out, "buffers", &d.buffers, true);
    write_launch(&d, out);
    text_add(out, "}\n");
    text_free(&d.args);
}
