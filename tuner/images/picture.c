#include "tuner/images/picture.h"

#include <math.h>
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
    return problem_set(p, s->sizes.items[0].name, value_int(picture->width), err) &&
           problem_set(p, s->sizes.items[1].name, value_int(picture->height), err) &&
           (!picture_has_channels(s) ||
            problem_set(p, "CHANNELS", value_int(image_colours(picture)), err));
}

static size_t mirrored(size_t at, size_t length) {
    at %= 2 * length;
    return at < length ? at : 2 * length - 1 - at;
}

static int sample_of(const uint8_t *pixel, int has, size_t channel, size_t wanted) {
    if (wanted % 2 == 0 && channel == wanted - 1)
        return has % 2 ? 255 : pixel[has - 1];
    if (has < 3)
        return pixel[0];
    return wanted < 3 ? (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000
                      : pixel[channel % 3];
}

/* Each sample's element. */
static void make_levels(element_type type, uint64_t levels[256]) {
    for (int level = 0; level < 256; level++)
        element_store(type, &levels[level],
                      type_is_float(type) ? value_real(level / 255.0) : value_int(level));
}

static void convert(const image *from, size_t width, size_t height, size_t channels,
                    element_type type, char *out) {
    size_t bytes = type_bytes(type);
    uint64_t levels[256];
    make_levels(type, levels);
    for (size_t y = 0; y < height; y++) {
        const uint8_t *row = from->pixels + mirrored(y, (size_t)from->height) *
                                                (size_t)from->width * (size_t)from->channels;
        for (size_t x = 0; x < width; x++) {
            const uint8_t *pixel = row + mirrored(x, (size_t)from->width) * (size_t)from->channels;
            for (size_t channel = 0; channel < channels; channel++, out += bytes)
                memcpy(out, &levels[sample_of(pixel, from->channels, channel, channels)], bytes);
        }
    }
}

void picture_render(const void *picture, const problem *p, size_t buffer_index, void *out) {
    int channels = channels_slot(p->space);
    convert(picture, (size_t)problem_size(p, 0), (size_t)problem_size(p, 1),
            channels < 0 ? 1 : (size_t)value_number(p->slots[channels]),
            p->space->buffers[buffer_index].type, out);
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

void picture_pack(channel_range from, element_type type, void *elements) {
    const image in = *from.picture;
    size_t bytes = type_bytes(type), pixels = (size_t)in.width * (size_t)in.height;
    uint64_t levels[256];
    make_levels(type, levels);
    char *out = elements;
    for (size_t i = 0; i < pixels; i++)
        for (int c = from.first; c < from.first + from.count; c++, out += bytes) {
            uint8_t sample = in.pixels[i * in.channels + c];
            if (bytes == 1)
                *out = (char)sample;
            else
                memcpy(out, &levels[sample], bytes);
        }
}

static uint8_t nearest_sample(element_type type, const char *element) {
    if (type_bytes(type) == 1)
        return (uint8_t)*element;
    double level = element_load(type, element) * (type_is_float(type) ? 255 : 1);
    if (level >= 255)
        return 255;
    return level > 0 ? (uint8_t)lrint(level) : 0;
}

void picture_unpack(const void *elements, element_type type, channel_range to) {
    const image out = *to.picture;
    const char *in = elements;
    for (size_t i = 0; i < (size_t)out.width * (size_t)out.height; i++)
        for (int c = to.first; c < to.first + to.count; c++, in += type_bytes(type))
            out.pixels[i * out.channels + c] = nearest_sample(type, in);
}
