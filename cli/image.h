/* 8-bit image files: PNG, JPEG, BMP, PNM, and raw (three little-endian int32: width, height,
 * channels; then interleaved bytes). */
#pragma once

#include "base/error.h"

typedef struct image {
    int width, height;
    int channels;    /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA */
    uint8_t *pixels; /* interleaved rows, with no padding */
} image;

/* A truncated, oversized or unknown file is KERF_BAD_INPUT, with the path and the cause. */
bool image_read(const char *path, image *out, kerf_error *err);
/* The extension picks the format. The file appears whole or not at all. */
bool image_write(const char *path, const image *in, kerf_error *err);
void image_free(image *in);
