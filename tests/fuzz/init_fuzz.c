/* What `kerf init` reads from a kernel's source. */
#include "tests/fuzz/fuzz.h"
#include "tuner/draft/draft.h"
#include "tuner/draft/signature.h"

#include <string.h>

static void draft(workspace *w, void *context) {
    const char *code = context;
    string_list guesses = {0};
    reading r =
        reading_find_kernel(w, strlen(code) % 2 ? BACKEND_CUDA : BACKEND_OPENCL, code, NULL);
    signature_json(&r);
    draft_space(&r, "\"k.cu\"", NULL, &guesses);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *code = ended_copy(data, size);
    kerf_error err = {0};
    if (!work_run(draft, code, &err))
        require_refusal(&err);
    free(code);
    return 0;
}
