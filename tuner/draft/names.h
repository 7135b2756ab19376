/* What a name suggests, where the code does not tell. */
#pragma once

#include <stdbool.h>

/* By a compiler or a standard header. */
bool name_is_predefined(const char *name);
/* Capitals, or the lower-case names that Kernel Tuner's users choose. */
bool name_looks_like_macro(const char *name);
/* For a definition that the source gives no value. */
double name_usual_value(const char *name);

/* 0 to 2 for a block's size along that axis; else -1. */
int name_block_axis(const char *name);
/* TILE, UNROLL, ITEMS_PER_THREAD */
bool name_suggests_tuning(const char *name);
/* RADIUS, NUM_BINS, WARP_SIZE: another value would give another result. */
bool name_suggests_meaning(const char *name);
bool name_suggests_switch(const char *name);

enum { ANY_AXIS = 3 };
/* 0 to 2 for a size along that axis, ANY_AXIS for another size, -1 for no size. */
int name_size_axis(const char *name);
bool name_suggests_radius(const char *name);
bool name_suggests_repeats(const char *name);
bool name_suggests_pitch(const char *name);
bool name_suggests_offset(const char *name);
