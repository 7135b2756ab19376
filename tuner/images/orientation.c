#include "tuner/images/orientation.h"

#include "tuner/images/codec.h"

#include <stdlib.h>
#include <string.h>

enum { ORIENTATION_TAG = 0x112, LONG_TYPE = 4, ENTRY_BYTES = 12 };

/* 0 past the end. */
static uint32_t number_at(const uint8_t *exif, size_t bytes, size_t at, size_t width) {
    uint32_t number = 0;
    for (size_t i = 0; at + width <= bytes && i < width; i++)
        number = number << 8 | exif[exif[0] == 'M' ? at + i : at + width - 1 - i];
    return number;
}

int orientation_from_exif(const uint8_t *exif, size_t bytes) {
    size_t directory = number_at(exif, bytes, 4, 4), count = number_at(exif, bytes, directory, 2);
    for (size_t i = 0, entry = directory + 2; i < count; i++, entry += ENTRY_BYTES) {
        if (number_at(exif, bytes, entry, 2) != ORIENTATION_TAG)
            continue;
        size_t width = number_at(exif, bytes, entry + 2, 2) == LONG_TYPE ? 4 : 2;
        uint32_t orientation = number_at(exif, bytes, entry + 8, width);
        return orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
    }
    return 1;
}

bool orientation_apply(int orientation, image *picture, kerf_error *err) {
    if (orientation < 2 || orientation > 8)
        return true;
    const image stored = *picture;
    /* Of the stored image's axes. */
    bool swaps = orientation >= 5, flips_x = strchr("2378", '0' + orientation),
         flips_y = strchr("3467", '0' + orientation);
    image upright = stored;
    if (!image_allocate(&upright, swaps ? stored.height : stored.width,
                        swaps ? stored.width : stored.height, stored.channels, stored.sample_bytes,
                        err))
        return false;
    size_t pixel_bytes = (size_t)stored.channels * (size_t)stored.sample_bytes;
    for (int y = 0; y < stored.height; y++) {
        for (int x = 0; x < stored.width; x++) {
            size_t across = flips_x ? stored.width - 1 - x : x;
            size_t down = flips_y ? stored.height - 1 - y : y;
            memcpy(image_row(&upright, swaps ? across : down) +
                       (swaps ? down : across) * pixel_bytes,
                   image_row(&stored, y) + x * pixel_bytes, pixel_bytes);
        }
    }
    free(stored.pixels);
    *picture = upright;
    return true;
}
