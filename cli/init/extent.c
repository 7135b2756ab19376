#include "cli/init/extent.h"

/* Bit i is set if one of these `words` is asked about axis i. */
static unsigned axes_of(token_list list, const char *words) {
    unsigned axes = 0;
    for (const token *t = list.first; t < list.end; t++)
        if (token_is_among(t, words))
            axes |= token_is_among(t + 2, "z 2") ? 4 : token_is_among(t + 2, "y 1") ? 2 : 1;
    return axes;
}

static size_t axes_used(token_list list) {
    unsigned axes = axes_of(list, "blockIdx threadIdx get_global_id get_group_id get_local_id");
    return axes >= 4 ? 3 : axes >= 2 ? 2 : axes;
}

static bool is_whole_number(const variable *v) {
    return !v->is_pointer && !v->is_struct && v->lanes == 1 && !type_is_float(v->type) &&
           type_bytes(v->type) >= 4;
}

/* 0 to 2 for a size along that axis, 3 for any other size, -1 for no size. */
static int size_axis(const variable *v) {
    static const char *const words[] = {"width w cols ncols columns nx", "height h rows nrows ny",
                                        "depth d nz slices",
                                        "n m k size count len length num total numel elements dim"};
    if (!is_whole_number(v) ||
        name_has_part(v->name,
                      "step steps iter iters iterations radius filter kernel stride pitch"))
        return -1;
    for (int axis = 0; axis < 4; axis++)
        if (name_has_part(v->name, words[axis]))
            return axis;
    return -1;
}

static void find_sizes(const variable *list, int axis, extent *e) {
    for (size_t i = 0; i < list->field_count; i++) {
        const variable *v = &list->fields[i];
        if (v->is_struct && !v->is_pointer)
            find_sizes(v, axis, e);
        else if (size_axis(v) == axis && e->size_count < KERF_MAX_SIZES)
            e->sizes[e->size_count++] = v;
    }
}

extent extent_guess(const kernel_sketch *k) {
    static const int lengths[] = {0, 1 << 20, 1024, 128, 32};
    extent e = {.grid_axes = axes_used(k->body) ? axes_used(k->body) : axes_used(k->all)};
    e.grid_axes += e.grid_axes == 0;
    e.thread_axes = axes_of(k->all, "threadIdx get_global_id get_local_id");
    for (int axis = 0; axis < 4; axis++)
        find_sizes(&k->arguments, axis, &e);
    for (size_t i = 0; !e.size_count && i < k->arguments.field_count; i++)
        if (is_whole_number(&k->arguments.fields[i]))
            e.sizes[e.size_count++] = &k->arguments.fields[i];
    e.rank = e.size_count > 4 ? 4 : e.size_count > e.grid_axes ? e.size_count : e.grid_axes;
    e.length = lengths[e.rank];
    return e;
}

/* `out` only if every use assigns an element, since a wrong `inout` costs nothing but a copy. */
const char *role_guess(const kernel_sketch *k, const variable *pointer) {
    size_t uses = 0, reads = 0, writes = 0;
    for (const token *t = k->body.first; t < k->body.end; t++) {
        if (!token_is(t, pointer->name))
            continue;
        uses++;
        if (!token_is(t + 1, "[") || token_is(t - 1, "&") ||
            (token_is_among(t - 1, "+ -") && token_is(t - 2, t[-1].text)))
            continue;
        const token *after = t[1].closing + 1;
        writes += token_is(after, "=") && !token_is(after + 1, "=");
        reads += !token_is_among(after, "= .") && !token_is(after + 1, "=") &&
                 !token_is(after + 1, after->text);
    }
    return pointer->is_const || (uses && reads == uses) ? "in"
           : uses && writes == uses                     ? "out"
                                                        : "inout";
}
