/* kerf run on raw video frames, from standard input to standard output. */
#pragma once

#include "cli/run/filter.h"

/* `size` is as in --size, and `pixel_format` as ffmpeg names it. */
bool filter_frames(filter *f, const char *size, const char *pixel_format, kerf_error *err);
