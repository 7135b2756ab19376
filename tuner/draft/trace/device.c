/* What CUDA and OpenCL give a kernel: its place in the grid, groups, atomics, textures. */
#include "tuner/draft/trace/machine.h"

#include <stdlib.h>
#include <string.h>

enum { WARP_SIZE = 32 };

static bool starts_with(const char *name, const char *start) {
    return strncmp(name, start, strlen(start)) == 0;
}

/* `name` is CUDA's. */
static const term *index_along(machine *m, const char *name, size_t axis) {
    if (word_is_among(name, "threadIdx blockIdx"))
        return term_of(m->g, *name == 't' ? m->thread[axis] : m->block[axis]);
    symbol *size = *name == 'b' ? m->block_size[axis] : m->grid_size[axis];
    return term_of(m->g, size->atom);
}

static datum index_triple(machine *m, const char *name) {
    datum triple = datum_record(m, (data_type){0});
    for (size_t axis = 0; axis < 3; axis++)
        datum_field(m, &triple, AXIS_NAMES[axis])->value = datum_of(index_along(m, name, axis));
    return triple;
}

bool is_device_variable(machine *m, const char *name, datum *out) {
    if (word_is_among(name, "warpSize"))
        *out = datum_of(term_number(m->g, WARP_SIZE));
    else if (word_is_among(name, "threadIdx blockIdx blockDim gridDim"))
        *out = index_triple(m, name);
    else
        return false;
    return true;
}

static const term *global_index(machine *m, size_t axis) {
    const term *first =
        term_multiply(m->g, index_along(m, "blockIdx", axis), index_along(m, "blockDim", axis));
    return term_add(m->g, first, index_along(m, "threadIdx", axis));
}

static const term *global_size(machine *m, size_t axis) {
    return term_multiply(m->g, index_along(m, "gridDim", axis), index_along(m, "blockDim", axis));
}

static const term *opencl_index(machine *m, const char *name, datum_list arguments) {
    static const char *const twins[][2] = {{"get_local_id", "threadIdx"},
                                           {"get_group_id", "blockIdx"},
                                           {"get_local_size", "blockDim"},
                                           {"get_num_groups", "gridDim"}};
    double given = arguments.count == 1 ? term_value(m->g, arguments.items->number) : -1;
    if (given != 0 && given != 1 && given != 2)
        return NULL;
    size_t axis = (size_t)given;
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (strcmp(name, twins[i][0]) == 0)
            return index_along(m, twins[i][1], axis);
    if (word_is_among(name, "get_global_id"))
        return global_index(m, axis);
    if (word_is_among(name, "get_global_size"))
        return global_size(m, axis);
    return word_is_among(name, "get_global_offset") ? term_number(m->g, 0) : NULL;
}

/* A cooperative group is a record with a field for each of its methods. Blocks are taken to be
 * flat, as they are where threads are counted by rank. */
static datum make_group(machine *m, const term *rank, const term *size) {
    datum group = datum_record(m, (data_type){0});
    datum_field(m, &group, "thread_rank")->value = datum_of(rank);
    datum_field(m, &group, "size")->value = datum_of(size);
    datum_field(m, &group, "num_threads")->value = datum_of(size);
    return group;
}

static datum make_block_group(machine *m) {
    static const char *const twins[][2] = {{"thread_index", "threadIdx"},
                                           {"group_index", "blockIdx"},
                                           {"group_dim", "blockDim"},
                                           {"dim_threads", "blockDim"}};
    datum group = make_group(m, index_along(m, "threadIdx", 0), index_along(m, "blockDim", 0));
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        datum_field(m, &group, twins[i][0])->value = index_triple(m, twins[i][1]);
    return group;
}

static datum make_tile(machine *m, datum parent, const term *size) {
    const term *rank = datum_field(m, &parent, "thread_rank")->value.number;
    const term *threads = datum_field(m, &parent, "size")->value.number;
    datum tile = make_group(m, term_c_operator(m->g, "%", rank, size), size);
    datum_field(m, &tile, "meta_group_rank")->value =
        datum_of(term_c_operator(m->g, "/", rank, size));
    const term *tiles = term_c_operator(m->g, "/", threads, size);
    datum_field(m, &tile, "meta_group_size")->value = datum_of(tiles);
    LIST_ADD(m->w, m->divisions, tiles);
    return tile;
}

static bool call_group_function(machine *m, const node *callee, datum_list arguments, datum *out) {
    const char *name = callee->text;
    if (word_is_among(name, "this_thread_block")) {
        *out = make_block_group(m);
    } else if (word_is_among(name, "this_grid")) {
        *out = make_group(m, global_index(m, 0), global_size(m, 0));
        out->word = name;
    } else if (word_is_among(name, "tiled_partition") && arguments.count) {
        const term *size = callee->templates.count ? evaluate_span(m, *callee->templates.items)
                                                   : arguments.items[arguments.count - 1].number;
        *out = make_tile(m, *arguments.items, size);
    } else if (callee->kind == NODE_MEMBER || (word_is_among(name, "sync") && arguments.count)) {
        datum group = callee->kind == NODE_MEMBER ? evaluate_node(m, callee->a) : *arguments.items;
        const slot *method = group.fields ? slot_find(*group.fields, name) : NULL;
        m->syncs_grid |=
            word_is_among(name, "sync") && group.word && *group.word == 't' && group.fields;
        *out = method ? method->value : *out;
        return method != NULL;
    } else {
        return false;
    }
    return true;
}

static void use_image(machine *m, const node *callee, datum_list arguments, region *image) {
    const char *name = callee->text;
    bool writes = strstr(name, "write") != NULL;
    datum corner = {.number = term_number(m->g, 0), .type = image->type, .memory = image};
    access_memory(m, corner, term_number(m->g, 1), writes);
    if (m->u->backend == BACKEND_OPENCL) {
        const char *suffix = strstr(name, "_image") + strlen("_image");
        element_type whole = *suffix == 'u' ? TYPE_U32 : TYPE_I32;
        image->type = type_of_number(strchr("fh", *suffix) ? TYPE_F32 : whole);
        image->type.lanes = 4;
        return;
    }
    data_type texel = arguments.items->type;
    if (callee->templates.count)
        texel = type_in_frame(m, *callee->templates.items);
    texel.pointers = 0;
    image->type = texel.kind == DATA_NUMBER ? texel : image->type;
    image->image_axes = strstr(name, "1D") ? 1 : 2 + (strstr(name, "3D") != NULL);
}

static bool call_image_function(machine *m, const node *callee, datum_list arguments, datum *out) {
    const char *name = callee->text;
    if (!starts_with(name, "tex") && !starts_with(name, "surf") &&
        !starts_with(name, "read_image") && !starts_with(name, "write_image"))
        return false;
    for (size_t i = 0; i < arguments.count; i++) {
        region *image = arguments.items[i].memory;
        if (image && image->kind == REGION_IMAGE &&
            (m->u->backend == BACKEND_CUDA || strstr(name, "_image"))) {
            use_image(m, callee, arguments, image);
            *out = datum_unknown(m, image->type);
            return true;
        }
    }
    return false;
}

/* vload4(offset, p) and vstore4(data, offset, p), also for halves. */
static void access_vector(machine *m, const char *name, datum_list arguments) {
    double lanes = strtod(name + strcspn(name, "123468"), NULL);
    const term *count = term_number(m->g, lanes ? lanes : 1);
    const term *first = term_multiply(m->g, arguments.items[arguments.count - 2].number, count);
    access_memory(m, pointer_plus(m, arguments.items[arguments.count - 1], first), count,
                  starts_with(name, "vstore"));
}

static bool call_memory_function(machine *m, const char *name, datum_list arguments, datum *out) {
    const datum *given = arguments.items;
    const term *one = term_number(m->g, 1);
    if (word_is_among(name, "__ldg __ldca __ldcg __ldcs __ldcv __ldlu") && arguments.count) {
        *out = access_memory(m, *given, one, false);
    } else if (word_is_among(name, "__stcg __stcs __stwb __stwt") && arguments.count) {
        access_memory(m, *given, one, true);
    } else if (starts_with(name, "atom") && arguments.count && given->memory) {
        access_memory(m, *given, one, true);
        given->memory->is_atomic = true;
    } else if ((starts_with(name, "vload") || starts_with(name, "vstore")) && arguments.count > 1) {
        access_vector(m, name, arguments);
    } else if (word_is_among(name, "load_matrix_sync store_matrix_sync") && arguments.count > 2) {
        /* The tile's corner stands for it, since a matrix is whole tiles. */
        access_memory(m, given[*name == 'l'], one, *name == 's');
    } else {
        return false;
    }
    return true;
}

static void note_assertion(machine *m, const term *test) {
    const atom *both = term_operation(test, "and");
    if (both) {
        note_assertion(m, both->operands[0]);
        note_assertion(m, both->operands[1]);
    } else if (!test->varies && !m->frame->path) {
        LIST_ADD(m->w, m->assertions, test);
    }
}

bool call_device_function(machine *m, const node *call, datum_list arguments, datum *out) {
    const char *name = call->a->text;
    const term *index = opencl_index(m, name, arguments);
    symbol *unrolled = arguments.count ? symbol_of(term_atom(arguments.items->number)) : NULL;
    if (index)
        *out = datum_of(index);
    else if (word_is_among(name, "assert static_assert") && arguments.count)
        note_assertion(m, arguments.items->number);
    else if (word_is_among(name, "__unroll__") && unrolled)
        unrolled->unrolls_loop = true;
    else if (starts_with(name, "__shfl") && arguments.count > 1)
        *out = arguments.items[1]; /* another thread's value has the same range */
    else
        return call_group_function(m, call->a, arguments, out) ||
               call_image_function(m, call->a, arguments, out) ||
               call_memory_function(m, name, arguments, out);
    return true;
}
