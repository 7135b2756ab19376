/* Uncompressed BMP. Rows are padded to 4 bytes, and run upwards unless the height is negative. */
#include "tuner/images/codec.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_HEADER = 14, OS2_HEADER = 12, INFO_HEADER = 40, V4_HEADER = 108, V5_HEADER = 124 };
enum { PLAIN = 0, BIT_FIELDS = 3, ALPHA = 3 };

typedef struct bmp_layout {
    int64_t width, height, pixels_at, palette_at;
    uint32_t bits, compression, palette_entry_bytes;
    uint32_t masks[4]; /* of red, green, blue and alpha */
    uint8_t palette[256][4];
} bmp_layout;

static uint32_t number_at(const uint8_t *at, size_t bytes) {
    uint32_t number = 0;
    memcpy(&number, at, bytes);
    return le32toh(number);
}

static bool recognise(const uint8_t *start, int64_t file_bytes) {
    uint32_t header = number_at(start + FILE_HEADER, 4);
    return memcmp(start, "BM", 2) == 0 &&
           (file_bytes < SIGNATURE_BYTES || (header >= OS2_HEADER && header <= V5_HEADER));
}

static size_t padded_row_bytes(int64_t width, uint32_t bits) {
    return ((size_t)width * bits + 31) / 32 * 4;
}

static void read_masks(const uint8_t *info, uint32_t header, bmp_layout *out) {
    static const uint32_t of_16[] = {0x7C00, 0x3E0, 0x1F, 0}, of_24[] = {0xFF0000, 0xFF00, 0xFF, 0};
    memcpy(out->masks, out->bits == 16 ? of_16 : of_24, sizeof out->masks);
    if (out->compression == PLAIN && out->bits == 32)
        out->masks[ALPHA] = 0xFF000000;
    size_t given = header >= INFO_HEADER + 16 ? 4 : 3;
    for (size_t i = 0; out->compression == BIT_FIELDS && i < given; i++)
        out->masks[i] = number_at(info + INFO_HEADER + 4 * i, 4);
}

static bool read_layout(image_file *file, bmp_layout *out, kerf_error *err) {
    uint8_t start[FILE_HEADER + V5_HEADER] = {0}, *info = start + FILE_HEADER;
    size_t got = fread(start, 1, sizeof start, file->stream);
    uint32_t header = number_at(info, 4);
    if (got < SIGNATURE_BYTES || got < FILE_HEADER + header)
        return fail_truncated(err);
    bool is_os2 = header == OS2_HEADER;
    *out =
        (bmp_layout){.width = (int32_t)number_at(info + 4, is_os2 ? 2 : 4),
                     .height = (int32_t)(is_os2 ? number_at(info + 6, 2) : number_at(info + 8, 4)),
                     .pixels_at = number_at(start + 10, 4),
                     .palette_at = FILE_HEADER + header,
                     .bits = number_at(info + (is_os2 ? 10 : 14), 2),
                     .compression = header < INFO_HEADER ? PLAIN : number_at(info + 16, 4),
                     .palette_entry_bytes = is_os2 ? 3 : 4};
    uint32_t bits = out->bits;
    if (out->compression != PLAIN && out->compression != BIT_FIELDS)
        return fail_input(err, "a compressed BMP is not supported; save it as PNG");
    if (bits != 1 && bits != 4 && bits != 8 && bits != 16 && bits != 24 && bits != 32)
        return fail_damaged(err, "BMP", "its bits for a pixel are not 1, 4, 8, 16, 24 or 32");
    read_masks(info, header, out);
    fseeko(file->stream, out->palette_at, SEEK_SET);
    for (size_t i = 0; bits <= 8 && i < 1u << bits; i++)
        if (fread(out->palette[i], out->palette_entry_bytes, 1, file->stream) != 1)
            break;
    return true;
}

static uint8_t masked(uint32_t pixel, uint32_t mask) {
    return mask ? (uint8_t)(((uint64_t)(pixel & mask) * 255 + mask / 2) / mask) : 0;
}

static void unpack_row(const bmp_layout *layout, const uint8_t *row, int channels, uint8_t *out) {
    size_t bits = layout->bits;
    for (size_t x = 0; x < (size_t)layout->width; x++, out += channels) {
        const uint8_t *at = row + x * bits / 8;
        if (bits <= 8)
            at = layout->palette[(*at >> (8 - bits - x * bits % 8)) & ((1u << bits) - 1)];
        for (int c = 0; c < channels; c++)
            out[c] = bits <= 8 || bits == 24 ? at[2 - c]
                                             : masked(number_at(at, bits / 8), layout->masks[c]);
    }
}

/* Many writers leave the fourth byte of a pixel at 0. */
static void make_opaque_if_invisible(const image *picture) {
    uint8_t *samples = picture->pixels;
    for (size_t i = ALPHA; i < image_samples(picture); i += 4)
        if (samples[i])
            return;
    for (size_t i = ALPHA; i < image_samples(picture); i += 4)
        samples[i] = UINT8_MAX;
}

static bool read_bmp(image_file *file, image *out, kerf_error *err) {
    bmp_layout layout;
    if (!read_layout(file, &layout, err) ||
        !image_check_size(layout.width, llabs(layout.height), err))
        return false;
    size_t row_bytes = padded_row_bytes(layout.width, layout.bits), height = llabs(layout.height);
    if (layout.pixels_at + (int64_t)(row_bytes * height) > file->bytes)
        return fail_truncated(err);
    bool has_alpha = layout.masks[ALPHA] && (layout.bits == 16 || layout.bits == 32);
    if (!image_allocate(out, layout.width, (int64_t)height, has_alpha ? 4 : 3, 1, err))
        return false;
    uint8_t *row = malloc(row_bytes);
    bool ok = row || fail_memory(err);
    fseeko(file->stream, layout.pixels_at, SEEK_SET);
    for (size_t y = 0; ok && y < height; y++)
        if ((ok = fread(row, row_bytes, 1, file->stream) == 1 || fail_truncated(err)))
            unpack_row(&layout, row, out->channels,
                       image_row(out, layout.height < 0 ? y : height - 1 - y));
    free(row);
    if (ok && has_alpha && layout.compression == PLAIN)
        make_opaque_if_invisible(out);
    return ok;
}

static void write_header(FILE *stream, const image *in, uint32_t bits) {
    uint32_t header = bits == 32 ? V4_HEADER : INFO_HEADER, pixels_at = FILE_HEADER + header;
    uint32_t pixel_bytes = (uint32_t)(padded_row_bytes(in->width, bits) * (size_t)in->height);
    uint32_t words[3 + V4_HEADER / 4] = {pixels_at + pixel_bytes,
                                         0,
                                         pixels_at,
                                         header,
                                         in->width,
                                         in->height,
                                         1 | bits << 16,
                                         bits == 32 ? BIT_FIELDS : PLAIN,
                                         pixel_bytes,
                                         [13] = 0xFF0000,
                                         0xFF00,
                                         0xFF,
                                         0xFF000000,
                                         0x73524742 /* sRGB */};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = htole32(words[i]);
    fputs("BM", stream);
    fwrite(words, pixels_at - 2, 1, stream);
}

static bool write_bmp(FILE *stream, const image *in, kerf_error *err) {
    size_t written = in->channels == 4 ? 4 : 3,
           row_bytes = padded_row_bytes(in->width, 8 * written);
    uint8_t *row = calloc(row_bytes, 1);
    if (!row)
        return fail_memory(err);
    write_header(stream, in, 8 * written);
    for (size_t y = (size_t)in->height; y-- > 0;) {
        const uint8_t *pixel = image_row(in, y);
        for (size_t x = 0; x < (size_t)in->width; x++, pixel += in->channels)
            for (size_t c = 0; c < written; c++)
                row[x * written + (c == ALPHA ? c : 2 - c)] = pixel[in->channels == 1 ? 0 : c];
        fwrite(row, row_bytes, 1, stream);
    }
    free(row);
    return true;
}

const image_codec BMP_CODEC = {
    .most_sample_bytes = 1, .recognise = recognise, .read = read_bmp, .write = write_bmp};
