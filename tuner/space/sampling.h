/* How a kernel reads a texture. Fingerprints hold these numbers. */
#pragma once

#include <stdbool.h>

/* What lies beyond the edges. */
typedef enum address_mode {
    ADDRESS_CLAMP,
    ADDRESS_BORDER,
    ADDRESS_MIRROR,
    ADDRESS_WRAP,
    ADDRESS_MODE_COUNT
} address_mode;

typedef struct sampling {
    address_mode address;
    bool linear;
    bool normalised; /* coordinates run from 0 to 1 */
    bool as_float;   /* integers of 8 or 16 bits read as fractions of their range */
} sampling;
