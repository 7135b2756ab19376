#include "kernels/frame.h"

#include "base/simd.h"

#include <math.h>
#include <string.h>

frame frame_of(const reference_call *call, const char *name, int usual_bytes) {
    const char *type = reference_text(call, "TYPE");
    frame f = {.data = reference_buffer(call, name),
               .width = (int64_t)reference_number(call, "width"),
               .height = (int64_t)reference_number(call, "height"),
               .channels = (int)fmin(fmax(reference_number(call, "CHANNELS"), 1), 4),
               .sample_bytes = *type ? 4 : usual_bytes};
    if (*type == 'u')
        f.sample_bytes = strcmp(type, "u8") == 0 ? 1 : 2;
    double pitch = reference_number(call, strcmp(name, "src") == 0 ? "src_pitch" : "dst_pitch");
    f.pitch = pitch > 0 ? (int64_t)pitch : f.width * f.channels;
    return f;
}

WIDEST_VECTORS void frame_read_row(const frame *f, int64_t y, float *levels) {
    const void *row = frame_row(f, y);
    const int64_t length = f->width * f->channels;
    if (f->sample_bytes == 1)
        for (int64_t x = 0; x < length; x++)
            levels[x] = ((const uint8_t *)row)[x];
    else if (f->sample_bytes == 2)
        for (int64_t x = 0; x < length; x++)
            levels[x] = ((const uint16_t *)row)[x];
    else
        memcpy(levels, row, (size_t)length * sizeof *levels);
}

WIDEST_VECTORS void frame_write_row(const frame *f, int64_t y, const float *levels) {
    void *row = frame_row(f, y);
    const int64_t length = f->width * f->channels;
    if (f->sample_bytes == 1)
        for (int64_t x = 0; x < length; x++)
            ((uint8_t *)row)[x] = (uint8_t)rintf(levels[x]);
    else if (f->sample_bytes == 2)
        for (int64_t x = 0; x < length; x++)
            ((uint16_t *)row)[x] = (uint16_t)rintf(levels[x]);
    else
        memcpy(row, levels, (size_t)length * sizeof *levels);
}
