#include "tuner/draft/names.h"

#include "tuner/draft/syntax/tokens.h"

#include <string.h>

bool name_is_predefined(const char *name) {
    static const char *const prefixes[] = {
        "_",     "CL_",   "CLK_",   "CUDA",   "CU_",     "M_PI",   "M_SQRT",  "M_LOG", "M_LN",
        "M_1_",  "M_2_",  "FLT_",   "DBL_",   "INT_",    "UINT",   "INT8",    "INT16", "INT32",
        "INT64", "LONG_", "ULONG_", "LLONG_", "ULLONG_", "CHAR_",  "UCHAR_",  "SHRT_", "USHRT_",
        "HUGE_", "KERF_", "FP_",    "cl_",    "CUB_",    "HALF_M", "CURAND_", "EXIT_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return word_is_among(name, "NULL NAN INFINITY MAXFLOAT SIZE_MAX RAND_MAX M_E");
}

bool name_looks_like_macro(const char *name) {
    return !strpbrk(name, "abcdefghijklmnopqrstuvwxyz") || strstr(name, "block_size") ||
           strstr(name, "tile_size") || strstr(name, "unroll_factor");
}

static bool is_per_thread(const char *name) {
    return name_has_part(name, "items elements elems unroll vec vector vw wpt coarse coarsening "
                               "factor iterations") ||
           (name_has_part(name, "per") && name_has_part(name, "thread item")) ||
           strstr(name, "tile_size_");
}

double name_usual_value(const char *name) {
    if (name_suggests_radius(name))
        return 3;
    if (is_per_thread(name) || name_suggests_switch(name))
        return 1;
    if (name_block_axis(name) >= 0 || name_suggests_tuning(name))
        return 16;
    return name_size_axis(name) >= 0 ? 1024 : 1;
}

int name_block_axis(const char *name) {
    if (name_has_part(name, "rows cols blocks use mem memory pad padd") || is_per_thread(name) ||
        !name_has_part(name, "block blocksize blockdim threads nthreads wg wgs workgroup group "
                             "local bs bx by bz tpb"))
        return -1;
    if (name_has_part(name, "z bz depth"))
        return 2;
    return name_has_part(name, "y by h height");
}

bool name_suggests_tuning(const char *name) {
    return name_block_axis(name) >= 0 || name_has_part(name, "unroll coarsening coarse") ||
           (is_per_thread(name) && !name_has_part(name, "factor iterations elements elems")) ||
           name_has_part(name,
                         "tile tiles tilesize ts chunk per pad padding stages bm bn bk tm tn");
}

bool name_suggests_meaning(const char *name) {
    bool is_warp_size = name_has_part(name, "warpsize lanes wavefront") ||
                        (name_has_part(name, "warp simd") && name_has_part(name, "size width") &&
                         !name_has_part(name, "tile per"));
    return is_warp_size || name_suggests_radius(name) ||
           (name_suggests_repeats(name) && !name_has_part(name, "x y z inner unroll")) ||
           name_has_part(name, "channels bins bin precision wmma mma debug verbose seed version "
                               "max mask bits banks") ||
           (name_has_part(name, "image input output matrix") && !name_suggests_tuning(name));
}

bool name_suggests_switch(const char *name) {
    return name_has_part(name, "use enable with");
}

int name_size_axis(const char *name) {
    static const char *const words[] = {
        "width w cols ncols columns nx", "height h rows nrows ny", "depth nz slices",
        "n m k size count len length num number total numel elements dim nnz d"};
    if (name_suggests_radius(name) || name_suggests_repeats(name) || name_suggests_pitch(name) ||
        name_suggests_offset(name))
        return -1;
    for (int axis = 0; axis <= ANY_AXIS; axis++)
        if (name_has_part(name, words[axis]))
            return axis;
    return -1;
}

bool name_suggests_radius(const char *name) {
    return name_has_part(name, "radius rad filter kernel ksize window taps order halo");
}

bool name_suggests_repeats(const char *name) {
    return name_has_part(name, "steps iter iters iteration iterations niter repeat repeats reps");
}

bool name_suggests_pitch(const char *name) {
    return name_has_part(name, "pitch stride step inc incx incy ld lda ldb ldc dilation");
}

bool name_suggests_offset(const char *name) {
    return name_has_part(name, "offset off offs start begin base first pad padding border");
}
