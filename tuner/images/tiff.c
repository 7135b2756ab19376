/* TIFF. Grey and RGB samples of 8 or 16 bits, or floats, are read as they are. libtiff turns the
 * other kinds (palettes, YCbCr, CMYK, fewer bits) into 8-bit RGBA. */
#include "tuner/images/codec.h"
#include "tuner/images/samples.h"
#include "tuner/images/tiff_stream.h"

#include <stdlib.h>
#include <string.h>

/* A tile may overhang a small image, but not without limit. */
enum { MAX_SPARE_TILE_BYTES = 64 << 20, MAX_DIRECTORIES = 100 };

typedef struct tiff_layout {
    uint32_t width, height;
    uint16_t bits, samples, format, photometric, planes, orientation;
    bool is_premultiplied;
} tiff_layout;

static bool recognise(const uint8_t *start, int64_t file_bytes) {
    (void)file_bytes;
    return memcmp(start, "II*\0", 4) == 0 || memcmp(start, "MM\0*", 4) == 0 ||
           memcmp(start, "II+\0", 4) == 0 || memcmp(start, "MM\0+", 4) == 0;
}

static bool fail_reading(TIFF *tiff, const tiff_stream *stream, kerf_error *err) {
    bool ran_out = stream->ran_out;
    uint32_t parts = !tiff               ? 0
                     : TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff)
                                         : TIFFNumberOfStrips(tiff);
    ran_out |=
        parts && TIFFGetStrileOffset(tiff, parts - 1) + TIFFGetStrileByteCount(tiff, parts - 1) >
                     stream->bytes;
    return ran_out ? fail_truncated(err)
                   : fail_damaged(err, "TIFF",
                                  *stream->cause ? stream->cause : "libtiff cannot read it");
}

static tiff_layout read_layout(TIFF *tiff) {
    tiff_layout out = {.photometric = PHOTOMETRIC_MINISBLACK};
    uint16_t planar, extra_count = 0, *extras;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &out.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &out.height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &out.photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &out.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &out.samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &out.format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ORIENTATION, &out.orientation);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &planar);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    out.planes = planar == PLANARCONFIG_SEPARATE ? out.samples : 1;
    out.is_premultiplied = extra_count > 0 && extras[0] == EXTRASAMPLE_ASSOCALPHA;
    return out;
}

/* Previews and masks are no pages. */
static bool has_more_pages(TIFF *tiff) {
    bool found = false;
    for (int i = 0; !found && i < MAX_DIRECTORIES && TIFFReadDirectory(tiff); i++) {
        uint32_t kind = 0;
        TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
        found = !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
    }
    return found;
}

/* A strip or a tile, of all the channels or of one. */
typedef struct part {
    uint32_t x, y, width, height;
    uint16_t plane;
} part;

static void place_part(const uint8_t *from, part at, size_t planes, const image *out) {
    size_t pixel_bytes = (size_t)out->channels * (size_t)out->sample_bytes,
           bytes = pixel_bytes / planes;
    size_t columns = at.width < out->width - at.x ? at.width : out->width - at.x;
    for (size_t row = 0; row < at.height && at.y + row < (size_t)out->height; row++) {
        uint8_t *to = image_row(out, at.y + row) + at.x * pixel_bytes + at.plane * bytes;
        const uint8_t *line = from + row * at.width * bytes;
        if (planes == 1)
            memcpy(to, line, columns * bytes);
        for (size_t x = 0; planes > 1 && x < columns; x++)
            memcpy(to + x * pixel_bytes, line + x * bytes, bytes);
    }
}

static bool read_parts(TIFF *tiff, const tiff_layout *layout, uint8_t *room, const image *out) {
    part at = {.width = layout->width};
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &at.width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &at.height);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &at.height);
        at.height = at.height < layout->height ? at.height : layout->height;
    }
    if (!at.width || !at.height)
        return false;
    for (at.plane = 0; at.plane < layout->planes; at.plane++) {
        for (at.y = 0; at.y < layout->height; at.y += at.height) {
            for (at.x = 0; at.x < layout->width; at.x += at.width) {
                tmsize_t got = TIFFIsTiled(tiff)
                                   ? TIFFReadTile(tiff, room, at.x, at.y, 0, at.plane)
                                   : TIFFReadEncodedStrip(
                                         tiff, TIFFComputeStrip(tiff, at.y, at.plane), room, -1);
                if (got < 0)
                    return false;
                place_part(room, at, layout->planes, out);
            }
        }
    }
    return true;
}

static void invert_grey(const image *picture) {
    for (size_t i = 0; i < image_samples(picture); i += (size_t)picture->channels)
        sample_set(picture, i, sample_white(picture->sample_bytes) - sample_get(picture, i));
}

static void divide_by_alpha(const image *picture) {
    size_t channels = (size_t)picture->channels;
    for (size_t i = 0; channels % 2 == 0 && i < image_samples(picture); i += channels) {
        double alpha = sample_get(picture, i + channels - 1) / sample_white(picture->sample_bytes);
        for (size_t c = 0; alpha > 0 && c < channels - 1; c++)
            sample_set(picture, i + c, sample_get(picture, i + c) / alpha);
    }
}

static bool read_as_stored(TIFF *tiff, const tiff_stream *stream, const tiff_layout *layout,
                           size_t part_bytes, image *out, kerf_error *err) {
    if (!image_allocate(out, layout->width, layout->height, layout->samples, layout->bits / 8, err))
        return false;
    uint8_t *room = calloc(part_bytes, 1);
    bool ok = room ? read_parts(tiff, layout, room, out) || fail_reading(tiff, stream, err)
                   : fail_memory(err);
    free(room);
    if (ok && layout->photometric == PHOTOMETRIC_MINISWHITE)
        invert_grey(out);
    if (ok && layout->is_premultiplied)
        divide_by_alpha(out);
    return ok;
}

static bool read_as_rgba(TIFF *tiff, const tiff_stream *stream, const tiff_layout *layout,
                         int channels, image *out, kerf_error *err) {
    char cause[1024];
    if (!TIFFRGBAImageOK(tiff, cause))
        return fail_damaged(err, "TIFF", cause);
    if (!image_allocate(out, layout->width, layout->height, channels, 1, err))
        return false;
    size_t count = (size_t)layout->width * layout->height;
    uint32_t *pixels = calloc(count, sizeof *pixels);
    bool ok = pixels || fail_memory(err);
    /* Asking for its own orientation leaves the rows as they are stored. */
    ok = ok && (TIFFReadRGBAImageOriented(tiff, layout->width, layout->height, pixels,
                                          layout->orientation, 1) ||
                fail_reading(tiff, stream, err));
    for (size_t i = 0; ok && i < count; i++)
        for (int c = 0; c < channels; c++)
            ((uint8_t *)out->pixels)[i * channels + c] = (uint8_t)(pixels[i] >> 8 * c);
    free(pixels);
    return ok;
}

static bool read_pixels(TIFF *tiff, const tiff_stream *stream, const tiff_layout *layout,
                        image *out, kerf_error *err) {
    bool is_float = layout->format == SAMPLEFORMAT_IEEEFP;
    bool is_unsigned = layout->format == SAMPLEFORMAT_UINT || layout->format == SAMPLEFORMAT_VOID;
    bool is_grey = layout->photometric <= PHOTOMETRIC_MINISBLACK;
    if (layout->samples > 4)
        return fail_input(err, "this TIFF has %d channels; at most 4 are supported",
                          layout->samples);
    if (is_float ? layout->bits != 32 : !is_unsigned || (layout->bits > 8 && layout->bits != 16))
        return fail_input(
            err,
            "this TIFF holds %d-bit %s; save it with unsigned samples of 8 or 16 bits, or 32-bit floats",
            layout->bits,
            is_float      ? "floats"
            : is_unsigned ? "integers"
                          : "signed or complex numbers");
    tmsize_t part_bytes = TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    if (part_bytes <= 0 ||
        part_bytes - MAX_SPARE_TILE_BYTES > (tmsize_t)layout->width * layout->height * 16)
        return fail_damaged(err, "TIFF", "its tiles or strips do not suit its size");
    if (layout->bits >= 8 && (is_grey || layout->photometric == PHOTOMETRIC_RGB))
        return read_as_stored(tiff, stream, layout, (size_t)part_bytes, out, err);
    if (layout->bits > 8)
        return fail_input(err, "a TIFF of more than 8 bits must be grey or RGB; save it as one");
    return read_as_rgba(tiff, stream, layout, is_grey ? 1 : 3, out, err);
}

static bool decode(TIFF *tiff, tiff_stream *stream, image_file *file, image *out, kerf_error *err) {
    if (has_more_pages(tiff))
        return fail_input(err, "this TIFF has several pages; save each as a file of its own");
    if (!TIFFSetDirectory(tiff, 0) || stream->ran_out)
        return fail_reading(NULL, stream, err);
    *stream->cause = '\0';
    tiff_layout layout = read_layout(tiff);
    file->orientation = layout.orientation;
    uint32_t bytes;
    void *icc;
    bool is_other_model =
        layout.photometric == PHOTOMETRIC_SEPARATED || layout.photometric >= PHOTOMETRIC_CIELAB;
    if (!is_other_model && TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &bytes, &icc))
        text_append(&out->profile->icc, icc, bytes);
    return image_check_size(layout.width, layout.height, err) &&
           read_pixels(tiff, stream, &layout, out, err);
}

static bool read_tiff(image_file *file, image *out, kerf_error *err) {
    tiff_stream stream = {.file = file->stream, .bytes = (toff_t)file->bytes};
    TIFF *tiff = tiff_stream_open(&stream, "r");
    if (!tiff)
        return fail_reading(NULL, &stream, err);
    bool ok = decode(tiff, &stream, file, out, err);
    TIFFClose(tiff);
    return ok;
}

static bool encode(TIFF *tiff, const image *in) {
    const uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, in->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, in->height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, in->channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * in->sample_bytes);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 in->sample_bytes == 4 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 in->channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
    if (in->channels % 2 == 0)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    const text *icc = &in->profile->icc;
    if (icc->length)
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)icc->length, icc->data);
    for (uint32_t y = 0; y < (uint32_t)in->height; y++)
        if (TIFFWriteScanline(tiff, image_row(in, y), y, 0) < 0)
            return false;
    return TIFFFlush(tiff);
}

static bool write_tiff(FILE *file, const image *in, kerf_error *err) {
    tiff_stream stream = {.file = file};
    TIFF *tiff = tiff_stream_open(&stream, "w");
    bool ok = tiff && encode(tiff, in);
    if (tiff)
        TIFFClose(tiff);
    return ok || fail(err, KERF_IO_ERROR, "cannot write it as a TIFF: %s", stream.cause);
}

const image_codec TIFF_CODEC = {.most_sample_bytes = 4,
                                .keeps_icc = true,
                                .recognise = recognise,
                                .read = read_tiff,
                                .write = write_tiff};
