#include "tuner/images/image.h"

#include "base/file.h"

#include <ctype.h>
#include <endian.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { JPEG_QUALITY = 95 };

typedef struct image_file {
    FILE *stream;
    int64_t bytes;
    bool ran_out; /* a decoder asked for bytes past the end */
} image_file;

static size_t sample_count(const image *in) {
    return (size_t)in->width * (size_t)in->height * (size_t)in->channels;
}

static bool check_size(int64_t width, int64_t height, kerf_error *err) {
    if (width < 1 || height < 1)
        return fail_input(err, "its header gives the size %lldx%lld, which holds no pixels",
                          (long long)width, (long long)height);
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE || width * height > IMAGE_MAX_PIXELS)
        return fail_input(err,
                          "%lldx%lld is too large: the limit is %d pixels a side and %d in all; "
                          "scale it down or split it",
                          (long long)width, (long long)height, IMAGE_MAX_SIDE, IMAGE_MAX_PIXELS);
    return true;
}

static bool fail_truncated(kerf_error *err) {
    return fail_input(err, "the file is truncated: it ends before the image does; copy it again");
}

static bool allocate_pixels(image *out, kerf_error *err) {
    out->pixels = malloc(sample_count(out));
    return out->pixels || fail_memory(err);
}

/* ---- Raw ---- */

/* False unless the file starts with three numbers that could describe an image. */
static bool read_raw_header(image_file *file, image *out) {
    uint32_t header[3] = {0};
    rewind(file->stream);
    bool whole = fread(header, sizeof header, 1, file->stream) == 1;
    *out = (image){.width = (int32_t)le32toh(header[0]),
                   .height = (int32_t)le32toh(header[1]),
                   .channels = (int32_t)le32toh(header[2])};
    return whole && out->channels >= 1 && out->channels <= 4;
}

static size_t raw_bytes(const image *in) {
    return 3 * sizeof(int32_t) + sample_count(in);
}

static bool read_raw(image_file *file, image *out, kerf_error *err) {
    if (!read_raw_header(file, out))
        return fail_input(err, "not a PNG, JPEG, BMP or PNM image, and not a raw one, whose header "
                               "is the width, height and channels (1 to 4) as little-endian int32");
    if (!check_size(out->width, out->height, err))
        return false;
    if ((size_t)file->bytes != raw_bytes(out))
        return fail_input(
            err,
            "its raw header says %dx%dx%d, a length of %zu bytes, but the file has "
            "%lld: it is %s",
            out->width, out->height, out->channels, raw_bytes(out), (long long)file->bytes,
            (size_t)file->bytes < raw_bytes(out) ? "truncated, or the header is wrong"
                                                 : "too long, or the header is wrong");
    return allocate_pixels(out, err) &&
           (fread(out->pixels, sample_count(out), 1, file->stream) == 1 || fail_truncated(err));
}

/* ---- PNM, which stb reads neither as text nor scaled by its maximum value ---- */

/* Skips comments, and takes the one blank after the number. -1 if there is no number. */
static int64_t pnm_number(FILE *stream) {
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

static int64_t pnm_sample(FILE *stream, bool is_text, int64_t maximum) {
    if (is_text)
        return pnm_number(stream);
    int high = maximum > UINT8_MAX ? getc_unlocked(stream) : 0, low = getc_unlocked(stream);
    return low == EOF ? -1 : high * 256 + low;
}

static bool read_pnm(image_file *file, char kind, image *out, kerf_error *err) {
    FILE *stream = file->stream;
    if (!strchr("2356", kind))
        return fail_input(err, "PNM of kind P%c is not supported; save it as PGM or PPM", kind);
    fseek(stream, 2, SEEK_SET);
    int64_t width = pnm_number(stream), height = pnm_number(stream), maximum = pnm_number(stream);
    if (feof(stream))
        return fail_truncated(err);
    if (width < 0 || height < 0 || maximum < 1 || maximum > UINT16_MAX)
        return fail_input(err, "damaged PNM header: expected the width, the height and a maximum "
                               "value from 1 to 65535");
    if (!check_size(width, height, err))
        return false;
    *out = (image){(int)width, (int)height, kind == '3' || kind == '6' ? 3 : 1, NULL};
    size_t count = sample_count(out);
    if (count > (size_t)file->bytes)
        return fail_truncated(err);
    if (!allocate_pixels(out, err))
        return false;
    bool is_text = kind < '4';
    if (!is_text && maximum == UINT8_MAX)
        return fread(out->pixels, count, 1, stream) == 1 || fail_truncated(err);
    for (size_t i = 0; i < count; i++) {
        int64_t sample = pnm_sample(stream, is_text, maximum);
        if (sample < 0 && feof(stream))
            return fail_truncated(err);
        if (sample < 0 || sample > maximum)
            return fail_input(err, "damaged PNM: sample %zu is not a number from 0 to %lld", i + 1,
                              (long long)maximum);
        out->pixels[i] = (uint8_t)((sample * UINT8_MAX + maximum / 2) / maximum);
    }
    return true;
}

/* ---- PNG, JPEG and BMP. stb pads a short file with zeros, so these callbacks watch for that. */

static int stb_read(void *user, char *data, int bytes) {
    image_file *file = user;
    size_t got = fread(data, 1, (size_t)bytes, file->stream);
    file->ran_out |= bytes > 0 && got == 0;
    return (int)got;
}

static void stb_skip(void *user, int bytes) {
    fseek(((image_file *)user)->stream, bytes, SEEK_CUR);
}

static int stb_at_end(void *user) {
    image_file *file = user;
    return ftell(file->stream) >= file->bytes;
}

static bool fail_decoding(const image_file *file, const char *format, kerf_error *err) {
    const char *reason = stbi_failure_reason() ? stbi_failure_reason() : "";
    if (file->ran_out || strcmp(reason, "outofdata") == 0)
        return fail_truncated(err);
    if (strcmp(reason, "outofmem") == 0)
        return fail_memory(err);
    return fail_input(err,
                      "this %s is damaged, too large or of a kind that is not supported (%s); save "
                      "it again as an 8-bit PNG",
                      format, reason);
}

static bool read_with_stb(image_file *file, const char *format, image *out, kerf_error *err) {
    static const stbi_io_callbacks callbacks = {stb_read, stb_skip, stb_at_end};
    rewind(file->stream);
    if (!stbi_info_from_callbacks(&callbacks, file, &out->width, &out->height, &out->channels) ||
        file->ran_out)
        return fail_decoding(file, format, err);
    if (!check_size(out->width, llabs(out->height), err)) /* a top-down BMP's is negative */
        return false;
    rewind(file->stream);
    out->pixels =
        stbi_load_from_callbacks(&callbacks, file, &out->width, &out->height, &out->channels, 0);
    return (out->pixels && !file->ran_out) || fail_decoding(file, format, err);
}

static bool read_any(image_file *file, image *out, kerf_error *err) {
    struct {
        char magic[16];
        uint32_t width, height; /* of a PNG */
    } start = {0};
    if (fread(&start, 1, sizeof start, file->stream) == 0)
        return fail_input(err, "the file is empty");
    /* Raw comes first, because its width can spell another format's signature. */
    if (read_raw_header(file, out) && raw_bytes(out) == (size_t)file->bytes)
        return read_raw(file, out, err);
    if (memcmp(start.magic, "\x89PNG", 4) == 0) /* stb refuses a huge one without saying why */
        return (!start.height || check_size(be32toh(start.width), be32toh(start.height), err)) &&
               read_with_stb(file, "PNG", out, err);
    if (memcmp(start.magic, "\xFF\xD8\xFF", 3) == 0)
        return read_with_stb(file, "JPEG", out, err);
    if (memcmp(start.magic, "BM", 2) == 0)
        return read_with_stb(file, "BMP", out, err);
    if (start.magic[0] == 'P' && isdigit((unsigned char)start.magic[1]) && start.magic[2])
        return read_pnm(file, start.magic[1], out, err);
    return read_raw(file, out, err);
}

bool image_read(const char *path, image *out, kerf_error *err) {
    *out = (image){0};
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_input(err, "cannot read %s: %m", path);
    if (!S_ISREG(status.st_mode))
        return fail_input(err, "%s is %s; name an image file", path,
                          S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    image_file file = {.stream = fopen(path, "rbe"), .bytes = status.st_size};
    if (!file.stream)
        return fail_input(err, "cannot read %s: %m", path);
    bool ok = read_any(&file, out, err);
    fclose(file.stream);
    if (!ok)
        image_free(out);
    return ok || fail_at(err, "%s", path);
}

void image_free(image *in) {
    free(in->pixels);
    *in = (image){0};
}

/* ---- Writing. The stream's own errors are found when it is closed. ---- */

static void stb_write(void *stream, void *data, int bytes) {
    fwrite(data, 1, (size_t)bytes, stream);
}

static bool write_png(FILE *stream, const image *in) {
    return stbi_write_png_to_func(stb_write, stream, in->width, in->height, in->channels,
                                  in->pixels, 0);
}

static bool write_jpeg(FILE *stream, const image *in) {
    return stbi_write_jpg_to_func(stb_write, stream, in->width, in->height, in->channels,
                                  in->pixels, JPEG_QUALITY);
}

static bool write_bmp(FILE *stream, const image *in) {
    return stbi_write_bmp_to_func(stb_write, stream, in->width, in->height, in->channels,
                                  in->pixels);
}

static bool write_pnm(FILE *stream, const image *in) {
    fprintf(stream, "P%d\n%d %d\n255\n", in->channels == 1 ? 5 : 6, in->width, in->height);
    fwrite(in->pixels, 1, sample_count(in), stream);
    return true;
}

static bool write_raw(FILE *stream, const image *in) {
    uint32_t header[] = {htole32(in->width), htole32(in->height), htole32(in->channels)};
    fwrite(header, sizeof header, 1, stream);
    fwrite(in->pixels, 1, sample_count(in), stream);
    return true;
}

typedef struct image_format {
    const char *extension;
    const char *channels;                         /* the counts that it can hold */
    bool (*write)(FILE *stream, const image *in); /* false if memory ran out */
} image_format;

static const image_format FORMATS[] = {
    {".png", "1234", write_png}, {".jpg", "13", write_jpeg},  {".jpeg", "13", write_jpeg},
    {".bmp", "134", write_bmp},  {".pnm", "13", write_pnm},   {".pgm", "1", write_pnm},
    {".ppm", "13", write_pnm},   {".raw", "1234", write_raw}, {".bin", "1234", write_raw},
};

static const image_format *format_of(const char *path) {
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(extension, FORMATS[i].extension) == 0)
            return &FORMATS[i];
    return NULL;
}

bool image_check_format(const char *path, int channels, kerf_error *err) {
    const image_format *format = format_of(path);
    if (!format) {
        error_set(err, KERF_BAD_INPUT, "%s: the extension picks the format; use one of", path);
        for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
            error_append(err, " %s", FORMATS[i].extension);
        return false;
    }
    if (channels && !strchr(format->channels, '0' + channels))
        return fail_input(err, "%s: a %s file cannot hold this image's %s; use .png", path,
                          format->extension, channels == 3 ? "colour" : "alpha channel");
    return true;
}

bool image_write(const char *path, const image *in, kerf_error *err) {
    output_file out;
    if (!image_check_format(path, in->channels, err) || !output_open(&out, path, err))
        return false;
    return output_close(&out, format_of(path)->write(out.stream, in) || fail_memory(err), err);
}
