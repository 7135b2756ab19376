/* Three little-endian int32 (width, height, channels), then interleaved bytes. */
#include "tuner/images/codec.h"

#include <endian.h>
#include <string.h>

enum { HEADER_BYTES = 12 };

static image described_by(const uint8_t *start) {
    uint32_t header[3];
    memcpy(header, start, sizeof header);
    return (image){.width = (int32_t)le32toh(header[0]),
                   .height = (int32_t)le32toh(header[1]),
                   .channels = (int32_t)le32toh(header[2])};
}

static bool recognise(const uint8_t *start, int64_t file_bytes) {
    image own = described_by(start);
    return own.width > 0 && own.height > 0 && own.channels >= 1 && own.channels <= 4 &&
           HEADER_BYTES + image_samples(&own) == (size_t)file_bytes;
}

static bool read_raw(image_file *file, image *out, kerf_error *err) {
    uint8_t start[HEADER_BYTES] = {0};
    bool is_whole = fread(start, sizeof start, 1, file->stream) == 1;
    image own = described_by(start);
    if (!is_whole || own.channels < 1 || own.channels > 4)
        return fail_input(err, "not a PNG, JPEG, TIFF, BMP or PNM image, and not a raw one, whose "
                               "header is the width, height and channels (1 to 4) as "
                               "little-endian int32");
    if (!image_check_size(own.width, own.height, err))
        return false;
    size_t bytes = HEADER_BYTES + image_samples(&own);
    if ((size_t)file->bytes != bytes)
        return fail_input(err,
                          "its raw header says %dx%dx%d, a length of %zu bytes, but the file has "
                          "%lld: it is %s, or the header is wrong",
                          own.width, own.height, own.channels, bytes, (long long)file->bytes,
                          (size_t)file->bytes < bytes ? "truncated" : "too long");
    return image_allocate(out, own.width, own.height, own.channels, 1, err) &&
           (fread(out->pixels, image_samples(out), 1, file->stream) == 1 || fail_truncated(err));
}

static bool write_raw(FILE *stream, const image *in, kerf_error *err) {
    (void)err;
    uint32_t header[] = {htole32(in->width), htole32(in->height), htole32(in->channels)};
    fwrite(header, sizeof header, 1, stream);
    fwrite(in->pixels, 1, image_samples(in), stream);
    return true;
}

const image_codec RAW_CODEC = {
    .most_sample_bytes = 1, .recognise = recognise, .read = read_raw, .write = write_raw};
