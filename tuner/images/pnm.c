/* PGM and PPM, as text or binary. */
#include "tuner/images/codec.h"
#include "tuner/images/samples.h"

#include <ctype.h>
#include <string.h>

static bool recognise(const uint8_t *start, int64_t file_bytes) {
    (void)file_bytes;
    return start[0] == 'P' && isdigit(start[1]) && (isspace(start[2]) || start[2] == '#');
}

/* Skips comments, and takes the one blank after the number. -1 if there is no number. */
static int64_t read_number(FILE *stream) {
    int c = getc_unlocked(stream);
    for (bool in_comment = false; c != EOF && (in_comment || isspace(c) || c == '#');
         c = getc_unlocked(stream))
        in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
    if (!isdigit(c))
        return -1;
    int64_t number = 0;
    for (; isdigit(c) && number <= INT32_MAX; c = getc_unlocked(stream))
        number = 10 * number + (c - '0');
    if (c == '#')
        ungetc(c, stream);
    return number;
}

static int64_t read_sample(FILE *stream, bool is_text, int64_t maximum) {
    if (is_text)
        return read_number(stream);
    int high = maximum > UINT8_MAX ? getc_unlocked(stream) : 0, low = getc_unlocked(stream);
    return low == EOF ? -1 : high * 256 + low;
}

static bool read_samples(FILE *stream, bool is_text, int64_t maximum, const image *out,
                         kerf_error *err) {
    size_t count = image_samples(out);
    if (!is_text && maximum == UINT8_MAX)
        return fread(out->pixels, count, 1, stream) == 1 || fail_truncated(err);
    double scale = sample_white(out->sample_bytes) / (double)maximum;
    for (size_t i = 0; i < count; i++) {
        int64_t sample = read_sample(stream, is_text, maximum);
        if (sample < 0 && feof(stream))
            return fail_truncated(err);
        if (sample < 0 || sample > maximum)
            return fail_input(err, "damaged PNM: sample %zu is not a number from 0 to %lld", i + 1,
                              (long long)maximum);
        sample_set(out, i, floor(scale * (double)sample + 0.5));
    }
    return true;
}

static bool read_pnm(image_file *file, image *out, kerf_error *err) {
    FILE *stream = file->stream;
    fseek(stream, 1, SEEK_SET);
    int kind = getc(stream);
    if (!strchr("2356", kind))
        return fail_input(err, "PNM of kind P%c is not supported; save it as PGM or PPM", kind);
    int64_t width = read_number(stream), height = read_number(stream),
            maximum = read_number(stream);
    if (feof(stream))
        return fail_truncated(err);
    if (width < 0 || height < 0 || maximum < 1 || maximum > UINT16_MAX)
        return fail_input(err, "damaged PNM header: expected the width, the height and a maximum "
                               "value from 1 to 65535");
    int channels = kind == '3' || kind == '6' ? 3 : 1;
    if (!image_check_size(width, height, err))
        return false;
    if (width * height * channels > file->bytes)
        return fail_truncated(err);
    return image_allocate(out, width, height, channels, maximum > UINT8_MAX ? 2 : 1, err) &&
           read_samples(stream, kind < '4', maximum, out, err);
}

static bool write_pnm(FILE *stream, const image *in, kerf_error *err) {
    (void)err;
    fprintf(stream, "P%d\n%d %d\n%.0f\n", in->channels == 1 ? 5 : 6, in->width, in->height,
            sample_white(in->sample_bytes));
    if (in->sample_bytes == 1)
        fwrite(in->pixels, 1, image_samples(in), stream);
    for (size_t i = 0; in->sample_bytes == 2 && i < image_samples(in); i++) {
        uint16_t sample = ((const uint16_t *)in->pixels)[i];
        putc_unlocked(sample >> 8, stream);
        putc_unlocked(sample & 0xFF, stream);
    }
    return true;
}

const image_codec PNM_CODEC = {
    .most_sample_bytes = 2, .recognise = recognise, .read = read_pnm, .write = write_pnm};
