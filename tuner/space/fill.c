#include "tuner/space/fill.h"

#include "base/hash.h"
#include "base/rng.h"
#include "tuner/space/npy.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* Buffers run to gigabytes, so the common types have their own loops. */
static void fill_reals(element_type type, rng random, double low, double high, void *out,
                       size_t count) {
    double span = high - low;
    for (size_t i = 0; type == TYPE_F32 && i < count; i++)
        ((float *)out)[i] = (float)(high - span * rng_unit(&random));
    for (size_t i = 0; type == TYPE_F64 && i < count; i++)
        ((double *)out)[i] = high - span * rng_unit(&random);
    for (size_t i = 0; type_bytes(type) <= 2 && i < count; i++)
        element_store(type, (char *)out + i * type_bytes(type),
                      value_real(high - span * rng_unit(&random)));
}

static void fill_integers(size_t width, rng random, int64_t low, int64_t high, char *out,
                          size_t count) {
    uint64_t span = (uint64_t)high - (uint64_t)low + 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = rng_next(&random);
        uint64_t number = (uint64_t)low + (span >> 32 ? bits % span
                                           : span     ? (bits >> 32) * span >> 32
                                                      : bits);
        if (width == 4)
            memcpy(out + 4 * i, &number, 4);
        else
            memcpy(out + width * i, &number, width);
    }
}

static int64_t whole(value v) {
    return v.kind == VALUE_INT ? v.integer : (int64_t)v.real;
}

static bool fill_random(const problem *p, const buffer *b, const fill *f, char *out, size_t count,
                        kerf_error *err) {
    element_type whole_type = problem_buffer_type(p, b), type = type_component(whole_type);
    count *= type_bytes(whole_type) / type_bytes(type);
    bool real = type_is_float(type), up_to_one = real || type == TYPE_BOOL;
    value low = value_int(!up_to_one), high = value_int(up_to_one ? 1 : 100);
    if (f->first && (!expr_number(f->first, p->slots, &low, err) ||
                     !expr_number(f->second, p->slots, &high, err)))
        return false;
    rng random = {hash_string(f->seed, b->name)};
    if (f->kind == FILL_NORMAL) {
        for (size_t i = 0; i < count; i++) {
            double radius = sqrt(-2 * log(1 - rng_unit(&random))),
                   angle = 2 * M_PI * rng_unit(&random);
            element_store(type, out + i * type_bytes(type),
                          value_real(value_number(low) + value_number(high) * radius * cos(angle)));
        }
        return true;
    }
    if (!element_check(type, low, err) || !element_check(type, high, err))
        return false;
    if (!(value_number(low) <= value_number(high)))
        return fail_input(err, "the range runs backwards, from %g to %g", value_number(low),
                          value_number(high));
    if (real)
        fill_reals(type, random, value_number(low), value_number(high), out, count);
    else
        fill_integers(type_bytes(type), random, whole(low), whole(high), out, count);
    return true;
}

static bool fill_values(const problem *p, element_type type, const expr *formula, char *out,
                        size_t count, kerf_error *err) {
    problem indexed = *p;
    bool varies = expr_slots_read(formula, SLOT_ELEMENT, 1);
    value number = {0};
    for (size_t i = 0; i < count; i++) {
        indexed.slots[SLOT_ELEMENT] = value_int((int64_t)i);
        if ((varies || i == 0) && (!expr_number(formula, indexed.slots, &number, err) ||
                                   !element_check(type, number, err)))
            return fail_at(err, "at i = %zu", i);
        element_store(type, out + i * type_bytes(type), number);
    }
    return true;
}

static bool read_raw(FILE *file, element_type type, void *out, size_t count, kerf_error *err) {
    off_t bytes = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : -1;
    rewind(file);
    if (bytes >= 0 && (size_t)bytes != count * type_bytes(type))
        return fail_input(err, "it has %lld bytes, but the buffer's %zu %s elements need %zu",
                          (long long)bytes, count, TYPE_NAMES[type], count * type_bytes(type));
    return fread(out, type_bytes(type), count, file) == count ||
           fail_input(err, "cannot read it: %m");
}

void fill_path(const space *s, const fill *f, char *out, size_t capacity) {
    snprintf(out, capacity, "%s%s", *f->path == '/' ? "" : s->folder, f->path);
}

static bool fill_from_file(const problem *p, const buffer *b, const fill *f,
                           image_decoder *decode_image, void *out, size_t count, kerf_error *err) {
    static const char *const images[] = {".png", ".jpg", ".jpeg", ".tif", ".tiff",
                                         ".bmp", ".pgm", ".ppm",  ".pnm"};
    element_type type = problem_buffer_type(p, b);
    char path[PATH_MAX];
    fill_path(p->space, f, path, sizeof path);
    const char *extension = strrchr(f->path, '.') ? strrchr(f->path, '.') : "";
    for (size_t i = 0; i < COUNT_OF(images); i++)
        if (strcasecmp(extension, images[i]) == 0)
            return decode_image
                       ? decode_image(path, type, out, count, err)
                       : fail_input(err, "the library decodes no images; save %s as .npy", path);
    FILE *file = f->data ? fmemopen((void *)f->data, f->data_bytes, "rb") : fopen(path, "rbe");
    if (!file)
        return fail_input(err, "cannot read %s: %m", path);
    npy_shape shape = {.axis_count = b->shape.count};
    bool ok = true;
    for (size_t axis = 0; ok && axis < shape.axis_count; axis++)
        ok = expr_count(b->shape.items[axis], p->slots, 0, &shape.lengths[axis], err);
    ok = ok && (strcasecmp(extension, ".npy") == 0 ? npy_read(file, type, &shape, out, err)
                                                   : read_raw(file, type, out, count, err));
    fclose(file);
    return ok || fail_at(err, "%s", path);
}

static int compare_elements(const void *a, const void *b, void *type) {
    double x = element_load(*(element_type *)type, a), y = element_load(*(element_type *)type, b);
    return (x > y) - (x < y);
}

static bool normalise(element_type type, char *data, size_t count, kerf_error *err) {
    double sum = 0;
    size_t width = type_bytes(type);
    for (size_t i = 0; i < count; i++)
        sum += element_load(type, data + i * width);
    if (!type_is_float(type) || type_component(type) != type || sum == 0 || !isfinite(sum))
        return fail_input(err, "only floats with a finite sum other than 0 can be normalised");
    for (size_t i = 0; i < count; i++)
        element_store(type, data + i * width,
                      value_real(element_load(type, data + i * width) / sum));
    return true;
}

void fill_spread_rows(const buffer_layout *layout, void *data) {
    size_t width = type_bytes(layout->type), used = layout->row_length * width,
           pitch = layout->pitch * width;
    for (size_t row = layout->rows; pitch > used && row-- > 0;) {
        char *start = memmove((char *)data + row * pitch, (char *)data + row * used, used);
        memset(start + used, 0xFF, pitch - used);
    }
}

bool fill_generate(const problem *p, const buffer *b, const fill *f, image_decoder *decode_image,
                   void *out, size_t bytes, kerf_error *err) {
    element_type type = problem_buffer_type(p, b);
    buffer_layout layout = {0};
    if (b->pitch && !problem_buffer_layout(p, b, &layout, err))
        return false;
    bool has_gaps = layout.pitch > layout.row_length;
    if (has_gaps && layout.bytes > bytes)
        return fail_input(err, "the buffer %s needs %zu bytes", b->name, layout.bytes);
    size_t count = has_gaps ? layout.rows * layout.row_length : bytes / type_bytes(type);
    bool ok = f->kind == FILL_FILE    ? fill_from_file(p, b, f, decode_image, out, count, err)
              : f->kind == FILL_VALUE ? fill_values(p, type, f->first, out, count, err)
                                      : fill_random(p, b, f, out, count, err);
    if (ok && f->sorted)
        qsort_r(out, count, type_bytes(type), compare_elements, &type);
    if (!ok || (f->normalise && !normalise(type, out, count, err)))
        return fail_at(err, "%s: buffers: %s", p->space->origin, b->name);
    if (has_gaps)
        fill_spread_rows(&layout, out);
    return true;
}
