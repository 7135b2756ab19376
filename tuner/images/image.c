#include "tuner/images/image.h"

#include "base/file.h"
#include "tuner/images/codec.h"
#include "tuner/images/orientation.h"
#include "tuner/images/samples.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct file_format {
    const char *extension;
    const char *channels; /* the counts that it can hold */
    const image_codec *codec;
} file_format;

/* Raw comes first, because its width can spell another format's signature. */
static const file_format FORMATS[] = {
    {".raw", "1234", &RAW_CODEC},   {".bin", "1234", &RAW_CODEC}, {".png", "1234", &PNG_CODEC},
    {".jpg", "13", &JPEG_CODEC},    {".jpeg", "13", &JPEG_CODEC}, {".tif", "1234", &TIFF_CODEC},
    {".tiff", "1234", &TIFF_CODEC}, {".bmp", "134", &BMP_CODEC},  {".pnm", "13", &PNM_CODEC},
    {".pgm", "1", &PNM_CODEC},      {".ppm", "13", &PNM_CODEC},
};

bool image_check_size(int64_t width, int64_t height, kerf_error *err) {
    if (width < 1 || height < 1)
        return fail_input(err, "its header gives the size %lldx%lld, which holds no pixels",
                          (long long)width, (long long)height);
    if (width > KERF_IMAGE_MAX_SIDE || height > KERF_IMAGE_MAX_SIDE ||
        width * height > KERF_IMAGE_MAX_PIXELS)
        return fail_input(err,
                          "%lldx%lld is too large: the limit is %d pixels a side and %d in all; "
                          "scale it down or split it",
                          (long long)width, (long long)height, KERF_IMAGE_MAX_SIDE,
                          KERF_IMAGE_MAX_PIXELS);
    return true;
}

bool image_allocate(image *out, int64_t width, int64_t height, int channels, int sample_bytes,
                    kerf_error *err) {
    if (!image_check_size(width, height, err))
        return false;
    out->width = (int)width;
    out->height = (int)height;
    out->channels = channels;
    out->sample_bytes = sample_bytes;
    out->pixels = calloc((size_t)height, image_row_bytes(out));
    return out->pixels || fail_memory(err);
}

static bool open_file(const char *path, image_file *file, kerf_error *err) {
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_input(err, "cannot read %s: %m", path);
    if (!S_ISREG(status.st_mode))
        return fail_input(err, "%s is %s; name an image file", path,
                          S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    *file = (image_file){.stream = fopen(path, "rbe"), .bytes = status.st_size, .orientation = 1};
    return file->stream || fail_input(err, "cannot read %s: %m", path);
}

static const file_format *recognise(const image_file *file) {
    uint8_t start[SIGNATURE_BYTES] = {0};
    bool is_empty = fread(start, 1, sizeof start, file->stream) == 0;
    rewind(file->stream);
    for (size_t i = 0; !is_empty && i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i].codec->recognise(start, file->bytes))
            return &FORMATS[i];
    return NULL;
}

const char *image_recognise(const char *path) {
    image_file file;
    kerf_error ignored;
    if (!open_file(path, &file, &ignored))
        return NULL;
    const file_format *format = recognise(&file);
    fclose(file.stream);
    return format ? format->extension : NULL;
}

static bool decode(image_file *file, image *out, kerf_error *err) {
    if (file->bytes == 0)
        return fail_input(err, "the file is empty");
    const file_format *format = recognise(file);
    /* A raw file has no signature, so its reader has the last word. */
    const image_codec *codec = format ? format->codec : &RAW_CODEC;
    out->profile = calloc(1, sizeof *out->profile);
    if (!out->profile)
        return fail_memory(err);
    if (!codec->read(file, out, err))
        return false;
    if (out->profile->icc.failed || out->profile->png_chunks.failed)
        return fail_memory(err);
    return orientation_apply(file->orientation, out, err);
}

bool image_read(const char *path, image *out, kerf_error *err) {
    *out = (image){0};
    image_file file;
    if (!open_file(path, &file, err))
        return false;
    bool ok = decode(&file, out, err);
    fclose(file.stream);
    if (!ok)
        image_free(out);
    return ok || fail_at(err, "%s", path);
}

void image_free(image *in) {
    if (in->profile) {
        text_free(&in->profile->icc);
        text_free(&in->profile->png_chunks);
    }
    free(in->profile);
    free(in->pixels);
    *in = (image){0};
}

static const file_format *find_format(const char *path, const char *format, const image *in,
                                      kerf_error *err) {
    const char *extension = format ? format : strrchr(path, '.');
    for (const file_format *f = FORMATS; extension && f < FORMATS + COUNT_OF(FORMATS); f++) {
        if (strcasecmp(extension, f->extension) != 0)
            continue;
        if (!in || strchr(f->channels, '0' + in->channels))
            return f;
        error_set(err, KERF_BAD_INPUT, "%s: a %s file cannot hold this image's %s; use .png", path,
                  f->extension, in->channels == 3 ? "colour" : "alpha channel");
        return NULL;
    }
    error_set(err, KERF_BAD_INPUT, "%s: the extension picks the format; use one of", path);
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        error_append(err, " %s", FORMATS[i].extension);
    return NULL;
}

bool image_fit(const char *path, const char *format, const image *in, kerf_image_loss *loss,
               kerf_error *err) {
    const file_format *found = find_format(path, format, in, err);
    *loss = (kerf_image_loss){0};
    if (found && in) {
        loss->depth = in->sample_bytes > found->codec->most_sample_bytes;
        loss->profile = in->profile && in->profile->icc.length && !found->codec->keeps_icc;
    }
    return found != NULL;
}

static bool encode(const image_codec *codec, FILE *stream, const image *in, kerf_error *err) {
    static kerf_colour_profile no_profile;
    image own = *in;
    own.profile = in->profile ? in->profile : &no_profile;
    if (in->sample_bytes <= codec->most_sample_bytes)
        return codec->write(stream, &own, err);
    if (!image_allocate(&own, in->width, in->height, in->channels, codec->most_sample_bytes, err))
        return false;
    samples_convert(in, &own);
    bool ok = codec->write(stream, &own, err);
    free(own.pixels);
    return ok;
}

bool image_write(const char *path, const char *format, const image *in, kerf_error *err) {
    const file_format *found = find_format(path, format, in, err);
    output_file out;
    if (!found || !output_open(&out, path, err))
        return false;
    /* The stream's own error names the cause better than a codec's. */
    bool ok =
        encode(found->codec, out.stream, in, err) || ferror(out.stream) || fail_at(err, "%s", path);
    return output_close(&out, ok, err);
}
