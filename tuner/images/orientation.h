/* EXIF's orientation: which way up a camera was held. */
#pragma once

#include "tuner/images/image.h"

/* From EXIF data, which is laid out as a TIFF file. 1, upright, if it gives none. */
int orientation_from_exif(const uint8_t *exif, size_t bytes);
/* Turns the image upright. */
bool orientation_apply(int orientation, image *picture, kerf_error *err);
