#include "tuner/space/npy.h"

#include <stdlib.h>
#include <string.h>

typedef struct npy_header {
    element_type type;
    bool big_endian, fortran_order;
    npy_shape shape;
} npy_header;

/* The header is a Python dict; this gives what follows a key's colon, or "". */
static const char *field(const char *dict, const char *key) {
    const char *at = strstr(dict, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *descr, element_type wanted, npy_header *header,
                       kerf_error *err) {
    static const char *const codes[TYPE_COUNT] = {"i1", "i2", "i4", "i8", "u1", "u2",
                                                  "u4", "u8", "f2", "f4", "f8", "V2",
                                                  "V1", "f1", "b1", "c8", "c16"};
    char code[8] = "";
    header->big_endian = *descr == '>';
    sscanf(descr + strspn(descr, "<>|="), "%7[^'\"]", code);
    int index = name_index(code, codes, TYPE_COUNT);
    header->type = (element_type)index;
    /* NumPy lacks these, so their files hold plain bytes, which only the buffer can explain. */
    bool is_foreign = wanted >= TYPE_BF16 && wanted <= TYPE_F8E5M2;
    if (index >= 0 && *code == 'V') {
        index = is_foreign && type_bytes(wanted) == type_bytes(header->type) ? index : -1;
        header->type = wanted;
    }
    if (index < 0)
        return fail_input(err, "its dtype is no plain integer or float");
    return type_component(header->type) == header->type || type_component(wanted) != wanted ||
           fail_input(err, "it is complex, but the buffer is %s", TYPE_NAMES[wanted]);
}

static bool parse_shape(const char *at, npy_shape *shape, kerf_error *err) {
    if (*at++ != '(')
        return fail_input(err, "its header has no shape");
    while (*(at += strspn(at, ", L")) != ')') {
        char *end;
        long long length = strtoll(at, &end, 10);
        if (end == at || length < 0 || shape->axis_count == MAX_AXES)
            return fail_input(err, "its shape is damaged, or has more than %d axes", MAX_AXES);
        shape->lengths[shape->axis_count++] = length;
        at = end;
    }
    return true;
}

static bool read_header(FILE *file, element_type wanted, npy_header *header, kerf_error *err) {
    unsigned char start[8];
    uint32_t length = 0;
    if (fread(start, sizeof start, 1, file) != 1 || memcmp(start, "\x93NUMPY", 6) != 0)
        return fail_input(err, "this is no .npy file; write one with numpy.save()");
    if (start[6] < 1 || start[6] > 3)
        return fail_input(err, "version %d of the .npy format is unknown", start[6]);
    if (fread(&length, start[6] == 1 ? 2 : 4, 1, file) != 1 || length > NPY_MAX_HEADER_BYTES)
        return fail_input(err, "its header is cut short, or longer than %d bytes",
                          NPY_MAX_HEADER_BYTES);
    char *dict = calloc(length + 1, 1);
    if (!dict)
        return fail_memory(err);
    bool ok =
        (fread(dict, 1, length, file) == length || fail_input(err, "its header is cut short")) &&
        parse_type(field(dict, "descr"), wanted, header, err) &&
        parse_shape(field(dict, "shape"), &header->shape, err);
    header->fortran_order = *field(dict, "fortran_order") == 'T';
    free(dict);
    return ok;
}

static double count_of(const npy_shape *shape) {
    double count = 1;
    for (size_t axis = 0; axis < shape->axis_count; axis++)
        count *= (double)shape->lengths[axis];
    return count;
}

static npy_shape without_unit_axes(const npy_shape *shape) {
    npy_shape rest = {{0}, 0};
    for (size_t axis = 0; axis < shape->axis_count; axis++)
        if (shape->lengths[axis] != 1)
            rest.lengths[rest.axis_count++] = shape->lengths[axis];
    return rest;
}

static void append_shape(kerf_error *err, const char *before, const npy_shape *shape) {
    error_append(err, "%s [", before);
    for (size_t axis = 0; axis < shape->axis_count; axis++)
        error_append(err, "%s%lld", axis ? ", " : "", (long long)shape->lengths[axis]);
    error_append(err, "]");
}

static bool check_shape(const npy_header *header, const npy_shape *wanted, kerf_error *err) {
    npy_shape found = without_unit_axes(&header->shape), own = without_unit_axes(wanted);
    if (header->fortran_order && found.axis_count > 1)
        return fail_input(err, "it is in Fortran order; save numpy.ascontiguousarray() of it");
    bool flat = found.axis_count <= 1 || own.axis_count <= 1;
    if (flat ? count_of(&found) == count_of(&own) : memcmp(&found, &own, sizeof own) == 0)
        return true;
    error_set(err, KERF_BAD_INPUT, "its shape is");
    append_shape(err, "", &header->shape);
    append_shape(err, ", but the buffer's is", wanted);
    return false;
}

static bool convert(const npy_header *header, unsigned char *from, element_type type, void *to,
                    kerf_error *err) {
    size_t width = type_bytes(header->type);
    if (type_component(header->type) != header->type) {
        npy_header part = {.type = type_component(header->type), .big_endian = header->big_endian};
        return convert(&part, from, type_component(type), to, err) &&
               convert(&part, from + width / 2, type_component(type),
                       (char *)to + type_bytes(type) / 2, err);
    }
    for (size_t i = 0; header->big_endian && i < width / 2; i++) {
        unsigned char byte = from[i];
        from[i] = from[width - 1 - i];
        from[width - 1 - i] = byte;
    }
    if (header->type == type) {
        memcpy(to, from, width);
        return true;
    }
    value number = value_real(element_load(header->type, from));
    element_store(type, to, number);
    return element_check(type, number, err);
}

bool npy_read(FILE *file, element_type type, const npy_shape *shape, void *out, kerf_error *err) {
    npy_header header = {0};
    if (!read_header(file, type, &header, err) || !check_shape(&header, shape, err))
        return false;
    size_t count = (size_t)count_of(shape), width = type_bytes(header.type), done = 0;
    if (header.type == type && !header.big_endian)
        done = fread(out, width, count, file);
    for (unsigned char element[MAX_ELEMENT_BYTES];
         done < count && fread(element, width, 1, file) == 1; done++)
        if (!convert(&header, element, type, (char *)out + done * type_bytes(type), err))
            return fail_at(err, "element %zu", done);
    return done == count || fail_input(err, "it ends after %zu of %zu elements", done, count);
}
