/* An image as the contents of a space's buffer. docs/spaces.md gives the convention. */
#pragma once

#include "cli/image.h"
#include "tuner/space/problem.h"

/* The buffer that takes an image. Fails, saying why, if the space has none. */
bool picture_find_buffer(const problem *p, size_t *index, kerf_error *err);
/* Sets the width and height, and CHANNELS if the space has it. */
bool picture_apply(const image *picture, problem *p, kerf_error *err);
/* Fills the buffer from an `image`, cropped or mirrored to the problem's size, and made grey or
 * colour as needed. Mirroring keeps the texture of a photograph, which scaling would smooth. */
void picture_render(const void *picture, const problem *p, size_t buffer_index, void *out);
/* An image_decoder: as many channels as `count` has room for. */
bool picture_decode(const char *path, element_type type, void *out, size_t count, kerf_error *err);
