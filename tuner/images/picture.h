/* An image as the contents of a space's buffer. docs/spaces.md gives the convention. */
#pragma once

#include "tuner/images/image.h"
#include "tuner/space/problem.h"

/* Whether the space takes a pixel's channels together, by its constant CHANNELS. */
bool picture_has_channels(const space *s);
/* The buffer that takes an image. Fails, saying why, if the space has none. */
bool picture_find_buffer(const space *s, size_t *index, kerf_error *err);
/* Sets the width and height, and CHANNELS if the space has it and it is not optional. */
bool picture_apply(const image *picture, problem *p, kerf_error *err);
/* Fills the buffer from the image, cropped or mirrored to the problem's size, and made grey or
 * colour as needed. Mirroring keeps the texture of a photograph, which scaling would smooth. */
bool picture_render(const image *picture, const problem *p, size_t buffer_index, void *out,
                    kerf_error *err);
/* An image_decoder: as many channels as `count` has room for. */
bool picture_decode(const char *path, element_type type, void *out, size_t count, kerf_error *err);

/* `count` adjacent channels of an image, from `first` on. */
typedef struct channel_range {
    const image *picture;
    int first, count;
} channel_range;

/* To a dense buffer of those channels, and back. Integers are rounded and clamped. */
void picture_pack(channel_range from, element_type type, void *elements);
void picture_unpack(const void *elements, element_type type, channel_range to);
