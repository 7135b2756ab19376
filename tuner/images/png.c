/* PNG, through libpng, which reports an error by a long jump. */
#include "tuner/images/codec.h"
#include "tuner/images/orientation.h"

#include <endian.h>
#include <png.h>
#include <string.h>
#include <zlib.h>

/* These say what the colours mean. libpng passes them on unread. */
static const png_byte COLOUR_CHUNKS[] = "gAMA\0cHRM\0sRGB\0cICP";
enum { NAME_BYTES = 4 };

static bool recognise(const uint8_t *start, int64_t file_bytes) {
    (void)file_bytes;
    return memcmp(start, "\x89PNG", 4) == 0;
}

static void on_error(png_structp png, png_const_charp cause) {
    (void)fail_damaged(png_get_error_ptr(png), "PNG", cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp cause) {
    (void)png;
    (void)cause;
}

static void configure(png_structp png, FILE *stream) {
    png_init_io(png, stream);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* kerf's own have a message */
    png_set_benign_errors(png, 1);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
}

static void read_metadata(png_structp png, png_infop info, image_file *file,
                          kerf_colour_profile *profile) {
    png_charp name;
    png_bytep data;
    png_uint_32 bytes;
    int compression;
    if (png_get_iCCP(png, info, &name, &compression, &data, &bytes))
        text_append(&profile->icc, data, bytes);
    if (png_get_eXIf_1(png, info, &bytes, &data))
        file->orientation = orientation_from_exif(data, bytes);
    png_unknown_chunkp chunks;
    for (int i = 0, count = png_get_unknown_chunks(png, info, &chunks); i < count; i++) {
        uint8_t length = (uint8_t)chunks[i].size;
        if (length == 0 || length != chunks[i].size)
            continue;
        text_append(&profile->png_chunks, chunks[i].name, NAME_BYTES);
        text_append(&profile->png_chunks, &length, 1);
        text_append(&profile->png_chunks, chunks[i].data, length);
    }
}

static bool decode(png_structp png, png_infop info, image_file *file, image *out, kerf_error *err) {
    if (setjmp(png_jmpbuf(png)))
        return feof(file->stream) && fail_truncated(err);
    configure(png, file->stream);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, COLOUR_CHUNKS,
                                sizeof COLOUR_CHUNKS / (NAME_BYTES + 1));
    png_read_info(png, info);
    png_uint_32 width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    if (!image_check_size(width, height, err))
        return false;
    png_set_expand(png);
    if (BYTE_ORDER == LITTLE_ENDIAN)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!image_allocate(out, width, height, png_get_channels(png, info),
                        png_get_bit_depth(png, info) / 8, err))
        return false;
    for (size_t i = 0; i < (size_t)passes * height; i++)
        png_read_row(png, image_row(out, i % height), NULL);
    png_read_end(png, info);
    read_metadata(png, info, file, out->profile);
    return true;
}

static bool read_png(image_file *file, image *out, kerf_error *err) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = info ? decode(png, info, file, out, err) : fail_memory(err);
    /* The size is known even if the rest of the header is missing. */
    if (!ok && info && png_get_image_width(png, info))
        image_check_size(png_get_image_width(png, info), png_get_image_height(png, info), err);
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

static void write_colour_chunks(png_structp png, const text *chunks) {
    for (size_t at = 0; at < chunks->length;) {
        png_const_bytep name = (png_const_bytep)chunks->data + at;
        png_write_chunk(png, name, name + NAME_BYTES + 1, name[NAME_BYTES]);
        at += NAME_BYTES + 1 + name[NAME_BYTES];
    }
}

static bool encode(png_structp png, png_infop info, FILE *stream, const image *in) {
    static const int kinds[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    configure(png, stream);
    png_set_IHDR(png, info, in->width, in->height, 8 * in->sample_bytes, kinds[in->channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    const text *icc = &in->profile->icc;
    if (icc->length)
        png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                     (png_const_bytep)icc->data, (png_uint_32)icc->length);
    /* Several times quicker than the defaults, for files that are a little larger. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    write_colour_chunks(png, &in->profile->png_chunks);
    if (BYTE_ORDER == LITTLE_ENDIAN)
        png_set_swap(png);
    for (size_t y = 0; y < (size_t)in->height; y++)
        png_write_row(png, image_row(in, y));
    png_write_end(png, NULL);
    return true;
}

static bool write_png(FILE *stream, const image *in, kerf_error *err) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, err, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = info ? encode(png, info, stream, in) : fail_memory(err);
    png_destroy_write_struct(&png, &info);
    return ok;
}

const image_codec PNG_CODEC = {.most_sample_bytes = 2,
                               .keeps_icc = true,
                               .recognise = recognise,
                               .read = read_png,
                               .write = write_png};
