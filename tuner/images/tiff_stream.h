/* libtiff on a stdio stream, with its errors kept and not printed. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <tiffio.h>

typedef struct tiff_stream {
    FILE *file;
    toff_t bytes;
    bool ran_out;    /* the library asked for bytes past the end */
    char cause[256]; /* of the first error */
} tiff_stream;

/* `mode` is "r" or "w". The stream outlives the result, and TIFFClose() leaves it open. */
TIFF *tiff_stream_open(tiff_stream *stream, const char *mode);
