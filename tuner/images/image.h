/* 8-bit image files: PNG, JPEG, BMP, PNM, and raw (three little-endian int32: width, height,
 * channels; then interleaved bytes). */
#pragma once

#include "base/error.h"

enum { IMAGE_MAX_SIDE = 65535, IMAGE_MAX_PIXELS = 1 << 27 };

typedef struct image {
    int width, height;
    int channels;    /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA */
    uint8_t *pixels; /* interleaved rows, with no padding */
} image;

/* 1 or 3: the channels without alpha. */
static inline int image_colours(const image *in) {
    return in->channels < 3 ? 1 : 3;
}

/* The caller frees *out with image_free(), which is harmless after a failure.
 * A truncated, oversized or unknown file is KERF_BAD_INPUT, with the path and the cause. */
bool image_read(const char *path, image *out, kerf_error *err);
/* Whether the name ends as an image's does, in any letter case. */
bool image_has_extension(const char *path);
/* Fails, as image_write() would, unless the extension's format can hold that many channels. */
bool image_check_format(const char *path, int channels, kerf_error *err);
/* The extension picks the format. The file appears whole or not at all. */
bool image_write(const char *path, const image *in, kerf_error *err);
void image_free(image *in);
