/* The contents of an input, a table or an expected output, made on the host. */
#pragma once

#include "tuner/space/problem.h"

/* Decodes an image into `count` elements. The command line has one; the library has none. */
typedef bool image_decoder(const char *path, element_type type, void *out, size_t count,
                           kerf_error *err);

/* Fills the `bytes` of buffer `b` as `f` says. Random values depend only on the buffer's name and
 * the fill's seed. `decode_image` may be NULL. */
bool fill_generate(const problem *p, const buffer *b, const fill *f, image_decoder *decode_image,
                   void *out, size_t bytes, kerf_error *err);
/* Moves dense rows apart to their pitch, in place. The padding gets all bits set: NaN, or -1. */
void fill_spread_rows(const buffer_layout *layout, void *data);
/* Where a fill's file is. */
void fill_path(const space *s, const fill *f, char *out, size_t capacity);
