/* The image readers. What they read must have a shape that an image can have. */
#include "tests/fuzz/fuzz.h"
#include "tuner/images/image.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("image", 0);
    require(file >= 0 && write(file, data, size) == (ssize_t)size);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    image picture;
    kerf_error err = {0};
    if (image_read(path, &picture, &err))
        require(picture.pixels && picture.channels >= 1 && picture.channels <= 4 &&
                picture.sample_bytes >= 1 && picture.sample_bytes <= 4);
    else
        require_refusal(&err);
    image_free(&picture);
    close(file);
    return 0;
}
