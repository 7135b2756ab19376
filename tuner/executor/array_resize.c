/* Crops or repeats an array, so that a winner can be checked on the user's data at other sizes. */
#include "tuner/executor/data_set.h"

#include <string.h>

typedef struct array_shape {
    int64_t lengths[MAX_AXES];
    size_t axes;
    buffer_layout layout;
} array_shape;

static bool find_shape(const problem *p, const buffer *b, array_shape *out, kerf_error *err) {
    *out = (array_shape){.lengths = {1}, .axes = b->shape.count ? b->shape.count : 1};
    for (size_t axis = 0; axis < b->shape.count; axis++)
        if (!expr_count(b->shape.items[axis], p->slots, 1, &out->lengths[axis], err))
            return false;
    return problem_buffer_layout(p, b, &out->layout, err);
}

/* Of the element that would be number `dense` if the rows had no padding. */
static size_t byte_offset(const buffer_layout *layout, size_t dense) {
    size_t element = dense / layout->row_length * layout->pitch + dense % layout->row_length;
    return element * type_bytes(layout->type);
}

/* A line is a run along the last axis. */
static size_t find_source_line(const array_shape *from, const array_shape *to, size_t line) {
    size_t source = 0, stride = 1;
    for (size_t axis = to->axes - 1; axis-- > 0;) {
        source += line % (size_t)to->lengths[axis] % (size_t)from->lengths[axis] * stride;
        line /= (size_t)to->lengths[axis];
        stride *= (size_t)from->lengths[axis];
    }
    return source;
}

bool array_resize(const buffer *b, const problem *from, const void *source, const problem *to,
                  void *out, kerf_error *err) {
    array_shape had, wanted;
    if (!find_shape(from, b, &had, err) || !find_shape(to, b, &wanted, err))
        return false;
    if (had.layout.type != wanted.layout.type)
        return fail(err, KERF_LAUNCH_FAILED, "%s has another type at this size", b->name);
    size_t size = type_bytes(had.layout.type);
    size_t had_length = (size_t)had.lengths[had.axes - 1];
    size_t length = (size_t)wanted.lengths[wanted.axes - 1];
    size_t lines = wanted.layout.rows * wanted.layout.row_length / length;
    for (size_t line = 0; line < lines; line++) {
        size_t first = find_source_line(&had, &wanted, line) * had_length;
        const char *in = (const char *)source + byte_offset(&had.layout, first);
        char *at = (char *)out + byte_offset(&wanted.layout, line * length);
        for (size_t done = 0; done < length; done += had_length)
            memcpy(at + done * size, in,
                   (length - done < had_length ? length - done : had_length) * size);
    }
    return true;
}
