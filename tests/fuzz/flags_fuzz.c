/* A compiler's command line, as a capture finds it. */
#include "tests/fuzz/fuzz.h"
#include "tuner/capture/capture.h"

static void sort_flags(workspace *w, void *line) {
    for (backend_id backend = 0; backend < BACKEND_COUNT; backend++) {
        build_flags flags = {0};
        build_flags_add(w, &flags, backend, words_split(w, line), "/no such folder");
        for (size_t i = 0; i < flags.folders.count; i++)
            require(*flags.folders.items[i] == '/');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (memchr(data, '/', size)) /* a path could lead to any file of this machine */
        return -1;
    char *line = ended_copy(data, size);
    kerf_error err = {0};
    if (!work_run(sort_flags, line, &err))
        require_refusal(&err);
    free(line);
    return 0;
}
