/* What `kerf init` reads from a kernel's source. */
#include "cli/init/draft.h"
#include "tests/fuzz/fuzz.h"
#include "tuner/space/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *code = ended_copy(data, size);
    kernel_sketch k = {.backend = size % 2 ? BACKEND_CUDA : BACKEND_OPENCL};
    kerf_error err = {0};
    text json = {0}, guesses = {0};
    require(source_from_text(&k.memory, "k.cu", code, &err) != NULL);
    if (sketch_read(&k, code, NULL, &err) && sketch_find_macros(&k, &err))
        draft_write(&k, "k.cu", &json, &guesses);
    else
        require_refusal(&err);
    text_free(&json);
    text_free(&guesses);
    map_free(&k.definitions);
    arena_free(&k.memory);
    free(code);
    return 0;
}
