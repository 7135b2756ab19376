#include "base/call.h"
#include "base/file.h"
#include "tuner/images/picture.h"

static bool check_image(const kerf_image *in, kerf_error *err) {
    return (in && in->pixels && in->width > 0 && in->height > 0 && in->channels >= 1 &&
            in->channels <= 4 &&
            (in->sample_bytes == 1 || in->sample_bytes == 2 || in->sample_bytes == 4)) ||
           fail_input(
               err,
               "an image needs pixels, a width, a height, 1 to 4 channels, and samples of 1, 2 or 4 bytes");
}

static bool check_path(const char *path, kerf_error *err) {
    return path || fail_input(err, "the image's path is NULL");
}

const char *kerf_image_format(const char *path) {
    return path ? image_recognise(path) : NULL;
}

kerf_status kerf_image_read(const char *path, kerf_image *out, kerf_error *err) {
    api_call call;
    call_begin(&call);
    *out = (kerf_image){0};
    return call_end(&call, check_path(path, &call.err) && image_read(path, out, &call.err), err);
}

void kerf_image_free(kerf_image *picture) {
    if (picture)
        image_free(picture);
}

kerf_status kerf_image_write(const char *path, const char *format, const kerf_image *picture,
                             kerf_error *err) {
    api_call call;
    call_begin(&call);
    bool ok = check_path(path, &call.err) && check_image(picture, &call.err) &&
              file_check_output(path, NULL, 0, &call.err) &&
              image_write(path, format, picture, &call.err);
    return call_end(&call, ok, err);
}

kerf_status kerf_image_fit(const char *path, const char *format, const kerf_image *picture,
                           kerf_image_loss *loss, kerf_error *err) {
    kerf_error own;
    kerf_image_loss unwanted;
    bool ok = check_path(path, &own) && (!picture || check_image(picture, &own)) &&
              image_fit(path, format, picture, loss ? loss : &unwanted, &own);
    return call_status(ok, &own, err);
}

static bool check_buffer(const kerf_image *picture, const kerf_image_buffer *samples,
                         element_type *type, kerf_error *err) {
    if (!check_image(picture, err))
        return false;
    int index = samples && samples->type ? name_index(samples->type, TYPE_NAMES, TYPE_COUNT) : -1;
    if (index < 0 || !samples->elements)
        return fail_input(err, "an image's buffer needs elements and the name of their type");
    *type = (element_type)index;
    if (samples->first_channel < 0 || samples->channel_count < 1 ||
        samples->channel_count > picture->channels - samples->first_channel)
        return fail_input(err, "the image has no %d channels from channel %d on",
                          samples->channel_count, samples->first_channel);
    size_t bytes = (size_t)picture->width * (size_t)picture->height *
                   (size_t)samples->channel_count * type_bytes(*type);
    return samples->bytes == bytes ||
           fail_input(err, "these channels take %zu bytes, but the buffer has %zu", bytes,
                      samples->bytes);
}

kerf_status kerf_image_pack(const kerf_image *picture, const kerf_image_buffer *samples,
                            kerf_error *err) {
    kerf_error own;
    element_type type;
    bool ok = check_buffer(picture, samples, &type, &own);
    if (ok)
        picture_pack((channel_range){picture, samples->first_channel, samples->channel_count}, type,
                     samples->elements);
    return call_status(ok, &own, err);
}

kerf_status kerf_image_unpack(const kerf_image_buffer *samples, kerf_image *picture,
                              kerf_error *err) {
    kerf_error own;
    element_type type;
    bool ok = check_buffer(picture, samples, &type, &own);
    if (ok)
        picture_unpack(samples->elements, type,
                       (channel_range){picture, samples->first_channel, samples->channel_count});
    return call_status(ok, &own, err);
}
