/* An image as the C references read and write it: interleaved samples, in rows a pitch apart. */
#pragma once

#include "tuner/measure/reference.h"

#include <stdint.h>

typedef struct frame {
    void *data;
    int64_t width, height, pitch; /* the pitch is in samples */
    int channels, sample_bytes;   /* 1 and 2 are integers, and 4 is a float */
} frame;

/* `name` is "src" or "dst". A copy of an earlier space has no TYPE, and then `usual_bytes` holds.
 */
frame frame_of(const reference_call *call, const char *name, int usual_bytes);

static inline void *frame_row(const frame *f, int64_t y) {
    return (char *)f->data + y * f->pitch * f->sample_bytes;
}

void frame_read_row(const frame *f, int64_t y, float *levels);
/* Halves round to even. */
void frame_write_row(const frame *f, int64_t y, const float *levels);
