/* The image readers. What they read must have a shape that an image can have. */
#include "tests/fuzz/fuzz.h"
#include "tuner/images/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    memory_file file = memory_file_of(data, size);
    image picture;
    kerf_error err = {0};
    if (image_read(file.path, &picture, &err))
        require(picture.pixels && picture.channels >= 1 && picture.channels <= 4 &&
                picture.sample_bytes >= 1 && picture.sample_bytes <= 4);
    else
        require_refusal(&err);
    image_free(&picture);
    close(file.descriptor);
    return 0;
}
