/* 8-bit image files: PNG, JPEG, BMP, PNM, and raw (three little-endian int32: width, height,
 * channels; then interleaved bytes). */
#pragma once

#include "base/error.h"
#include "tuner/kerf_tune.h"

enum { IMAGE_MAX_SIDE = 65535, IMAGE_MAX_PIXELS = 1 << 27 };

typedef kerf_image image;

/* 1 or 3: the channels without alpha. */
static inline int image_colours(const image *in) {
    return in->channels < 3 ? 1 : 3;
}

/* The caller frees *out with image_free(), which is harmless after a failure.
 * A truncated, oversized or unknown file is KERF_BAD_INPUT, with the path and the cause. */
bool image_read(const char *path, image *out, kerf_error *err);
/* Fails, as image_write() would, unless the extension's format can hold that many channels.
 * 0 is any number. */
bool image_check_format(const char *path, int channels, kerf_error *err);
/* The extension picks the format. The file appears whole or not at all. */
bool image_write(const char *path, const image *in, kerf_error *err);
void image_free(image *in);
