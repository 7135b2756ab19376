#include "tuner/images/picture.h"

#include "tuner/images/samples.h"
#include "tuner/space/fill.h"

#include <string.h>

static int channels_slot(const space *s) {
    int index = named_values_find(&s->constants, "CHANNELS");
    return index < 0 ? -1 : SLOT_CONSTANTS + index;
}

bool picture_has_channels(const space *s) {
    return channels_slot(s) >= 0;
}

bool picture_find_buffer(const space *s, size_t *index, kerf_error *err) {
    for (*index = 0; *index < s->buffer_count && !buffer_is_input(&s->buffers[*index]);)
        ++*index;
    const buffer *b = *index < s->buffer_count ? &s->buffers[*index] : NULL;
    int channels = channels_slot(s);
    if (b && s->sizes.count >= 2 && b->shape.count == 2u + (channels >= 0) &&
        expr_is_slot(b->shape.items[0], SLOT_SIZES + 1) &&
        expr_is_slot(b->shape.items[1], SLOT_SIZES) &&
        (channels < 0 || expr_is_slot(b->shape.items[2], channels)))
        return true;
    return fail_input(
        err,
        "%s takes no image: its first input would have the shape [height, width] or [height, width, CHANNELS]",
        s->name);
}

bool picture_apply(const image *picture, problem *p, kerf_error *err) {
    const space *s = p->space;
    int channels = named_values_find(&s->constants, "CHANNELS");
    bool needs_channels = channels >= 0 && (size_t)channels < s->first_optional;
    return problem_set(p, s->sizes.items[0].name, value_int(picture->width), err) &&
           problem_set(p, s->sizes.items[1].name, value_int(picture->height), err) &&
           (!needs_channels || problem_set(p, "CHANNELS", value_int(image_colours(picture)), err));
}

static size_t mirrored(size_t at, size_t length) {
    at %= 2 * length;
    return at < length ? at : 2 * length - 1 - at;
}

/* Of the pixel whose first sample is `first`, as if it had `wanted` channels. */
static double level_of(const image *in, size_t first, size_t channel, size_t wanted) {
    if (wanted % 2 == 0 && channel == wanted - 1)
        return in->channels % 2 ? sample_white(in->sample_bytes)
                                : sample_get(in, first + (size_t)in->channels - 1);
    if (in->channels < 3 || wanted >= 3)
        return sample_get(in, first + (in->channels < 3 ? 0 : channel % 3));
    double grey = (299 * sample_get(in, first) + 587 * sample_get(in, first + 1) +
                   114 * sample_get(in, first + 2)) /
                  1000;
    return in->sample_bytes == 4 ? grey : floor(grey + 0.5);
}

/* What white is in a buffer that holds this image. */
static double white_in(element_type type, const image *picture) {
    if (type_is_float(type))
        return 1;
    return type == TYPE_U16 && picture->sample_bytes > 1 ? UINT16_MAX : UINT8_MAX;
}

static void store_level(const image *from, double level, element_type type, void *out) {
    double white = white_in(type, from);
    level = level * white / sample_white(from->sample_bytes);
    if (type == TYPE_F32)
        *(float *)out = (float)level;
    else
        element_store(type, out,
                      type_is_float(type) ? value_real(level)
                                          : value_int(nearest_level(level, white)));
}

static void convert(const image *from, size_t width, size_t height, size_t channels,
                    element_type type, char *out) {
    for (size_t y = 0; y < height; y++) {
        size_t row = mirrored(y, (size_t)from->height) * (size_t)from->width;
        for (size_t x = 0; x < width; x++) {
            size_t first = (row + mirrored(x, (size_t)from->width)) * (size_t)from->channels;
            for (size_t channel = 0; channel < channels; channel++, out += type_bytes(type))
                store_level(from, level_of(from, first, channel, channels), type, out);
        }
    }
}

bool picture_render(const image *picture, const problem *p, size_t buffer_index, void *out,
                    kerf_error *err) {
    int channels = channels_slot(p->space);
    buffer_layout layout;
    if (!problem_buffer_layout(p, &p->space->buffers[buffer_index], &layout, err))
        return false;
    convert(picture, (size_t)problem_size(p, 0), (size_t)problem_size(p, 1),
            channels < 0 ? 1 : (size_t)value_number(p->slots[channels]), layout.type, out);
    fill_spread_rows(&layout, out);
    return true;
}

bool picture_decode(const char *path, element_type type, void *out, size_t count, kerf_error *err) {
    image picture;
    if (!image_read(path, &picture, err))
        return false;
    size_t width = (size_t)picture.width, height = (size_t)picture.height,
           channels = count / (width * height);
    bool fits = channels >= 1 && channels <= 4 && channels * width * height == count;
    if (fits)
        convert(&picture, width, height, channels, type, out);
    image_free(&picture);
    return fits || fail_input(err, "%s is %zux%zu, which does not fit a buffer of %zu elements",
                              path, width, height, count);
}

static bool is_sample_type(const image *picture, element_type type) {
    static const element_type types[] = {[1] = TYPE_U8, [2] = TYPE_U16, [4] = TYPE_F32};
    return type == types[picture->sample_bytes];
}

/* `bytes` of each pixel. */
static void copy_pixels(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step,
                        size_t bytes, size_t count) {
    if (to_step == from_step) {
        memcpy(to, from, count * bytes);
        return;
    }
    for (size_t i = 0; i < count; i++, to += to_step, from += from_step) {
        if (bytes == 3) /* the common case, without a call */
            memcpy(to, from, 3);
        else
            memcpy(to, from, bytes);
    }
}

void picture_pack(channel_range from, element_type type, void *elements) {
    const image *in = from.picture;
    size_t bytes = type_bytes(type), pixels = (size_t)in->width * (size_t)in->height;
    uint8_t *out = elements;
    if (is_sample_type(in, type)) {
        copy_pixels(out, from.count * bytes, image_row(in, 0) + from.first * bytes,
                    in->channels * bytes, from.count * bytes, pixels);
        return;
    }
    for (size_t i = 0; i < pixels; i++)
        for (int c = from.first; c < from.first + from.count; c++, out += bytes)
            store_level(in, sample_get(in, i * in->channels + c), type, out);
}

void picture_unpack(const void *elements, element_type type, channel_range to) {
    const image *out = to.picture;
    size_t bytes = type_bytes(type), pixels = (size_t)out->width * (size_t)out->height;
    const uint8_t *in = elements;
    if (is_sample_type(out, type)) {
        copy_pixels(image_row(out, 0) + to.first * bytes, out->channels * bytes, in,
                    to.count * bytes, to.count * bytes, pixels);
        return;
    }
    double scale = sample_white(out->sample_bytes) / white_in(type, out);
    for (size_t i = 0; i < pixels; i++) {
        for (int c = to.first; c < to.first + to.count; c++, in += bytes) {
            double level =
                type_bytes(type) == 1 && !type_is_float(type) ? *in : element_load(type, in);
            sample_set(out, i * out->channels + c, scale * level);
        }
    }
}
