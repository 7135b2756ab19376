/* Image files: PNG, JPEG, TIFF, BMP, PNM, and raw. docs/images.md says what each can hold. */
#pragma once

#include "base/error.h"
#include "tuner/kerf_tune.h"

typedef kerf_image image;

/* 1 or 3: the channels without alpha. */
static inline int image_colours(const image *in) {
    return in->channels < 3 ? 1 : 3;
}

static inline size_t image_row_bytes(const image *in) {
    return (size_t)in->width * (size_t)in->channels * (size_t)in->sample_bytes;
}

static inline size_t image_samples(const image *in) {
    return (size_t)in->width * (size_t)in->height * (size_t)in->channels;
}

static inline uint8_t *image_row(const image *in, size_t y) {
    return (uint8_t *)in->pixels + y * image_row_bytes(in);
}

/* These are the functions of kerf_tune.h, which describes them. */
const char *image_recognise(const char *path);
bool image_read(const char *path, image *out, kerf_error *err);
bool image_fit(const char *path, const char *format, const image *in, kerf_image_loss *loss,
               kerf_error *err);
bool image_write(const char *path, const char *format, const image *in, kerf_error *err);
void image_free(image *in);
