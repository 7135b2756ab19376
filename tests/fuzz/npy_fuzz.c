/* The .npy reader, into a buffer of every type. */
#include "tests/fuzz/fuzz.h"
#include "tuner/space/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const npy_shape shape = {{2, 3}, 2};
    char *copy = ended_copy(data, size);
    for (element_type type = 0; size && type < TYPE_COUNT; type++) {
        FILE *file = fmemopen(copy, size, "rb");
        void *elements = malloc(6 * type_bytes(type));
        kerf_error err = {0};
        require(file && elements);
        if (!npy_read(file, type, &shape, elements, &err))
            require_refusal(&err);
        free(elements);
        fclose(file);
    }
    free(copy);
    return 0;
}
