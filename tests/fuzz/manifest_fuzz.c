/* The reader of manifests. */
#include "tests/fuzz/fuzz.h"
#include "tuner/kerf_tune.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (memchr(data, '/', size)) /* a path could lead to any file of this machine */
        return -1;
    memory_file file = memory_file_of(data, size);
    kerf_manifest *manifest;
    kerf_error err = {0};
    if (kerf_manifest_read(file.path, "no such.db", &manifest, &err) == KERF_OK)
        require(manifest->count > 0 && manifest->problems[manifest->count - 1].request.space);
    else
        require_refusal(&err);
    kerf_manifest_free(manifest);
    close(file.descriptor);
    return 0;
}
