/* What the image formats have in common. */
#pragma once

#include "base/text.h"
#include "tuner/images/image.h"

#include <stdio.h>

struct kerf_colour_profile {
    text icc;
    text png_chunks; /* gAMA and its like, each as a name, a length in one byte, and data */
};

typedef struct image_file {
    FILE *stream; /* at its start */
    int64_t bytes;
    int orientation; /* as in EXIF, 1 to 8; a reader sets it if the file does */
} image_file;

typedef struct image_codec {
    int most_sample_bytes;
    bool keeps_icc;
    /* From the file's first SIGNATURE_BYTES, which are zeros past its end. */
    bool (*recognise)(const uint8_t *start, int64_t file_bytes);
    /* `out` starts empty, but with a profile to fill in. The caller frees it after a failure. */
    bool (*read)(image_file *file, image *out, kerf_error *err);
    /* The image is one that the format can hold. The stream's errors are found when it is closed.
     */
    bool (*write)(FILE *stream, const image *in, kerf_error *err);
} image_codec;

enum { SIGNATURE_BYTES = 18 };

extern const image_codec PNG_CODEC, JPEG_CODEC, TIFF_CODEC, BMP_CODEC, PNM_CODEC, RAW_CODEC;

bool image_check_size(int64_t width, int64_t height, kerf_error *err);
/* Checks the size, sets the fields, and allocates zeroed pixels. */
bool image_allocate(image *out, int64_t width, int64_t height, int channels, int sample_bytes,
                    kerf_error *err);

#define fail_truncated(err)                                                                        \
    fail_input(err, "the file is truncated: it ends before the image does; copy it again")
#define fail_damaged(err, format, cause)                                                           \
    fail_input(err, "this %s is damaged, or of a kind that is not supported: %s", format, cause)
