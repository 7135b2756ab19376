/* Bilinear demosaicing of an RGGB mosaic. A thread makes ROWS pixels, one below the other. */
#include "../portable.clh"

/* Mirroring keeps a sample's colour. */
#define MIRROR(i, count) \
    min(max((i) < 0 ? -(i) : (i) < (count) ? (i) : 2 * (count) - 2 - (i), 0), (count) - 1)
#define AT(dx, dy) raw[MIRROR(y + (dy), height) * width + MIRROR(x + (dx), width)]

__kernel void demosaic(__global unsigned char *rgb, __global const unsigned char *raw,
                       int width, int height) {
    const int x = get_global_id(0), top = get_global_id(1) * ROWS;
    for (int y = top; x < width && y < min(top + ROWS, height); y++) {
        int own = AT(0, 0), across = AT(-1, 0) + AT(1, 0), down = AT(0, -1) + AT(0, 1);
        int corners = AT(-1, -1) + AT(1, -1) + AT(-1, 1) + AT(1, 1);
        int is_green = (x + y) % 2, of_row = y % 2 * 2; /* a row has red or blue beside green */
        __global unsigned char *pixel = rgb + 3 * (y * width + x);
        pixel[of_row] = is_green ? across / 2 : own;
        pixel[1] = is_green ? own : (across + down) / 4;
        pixel[2 - of_row] = is_green ? down / 2 : corners / 4;
    }
}
