/* The readers of Darknet and ONNX files. */
#include "tests/fuzz/fuzz.h"
#include "tuner/networks/network.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    arena memory = {0};
    network read = {.memory = &memory, .input_width = size % 2 ? 33 : 0};
    kerf_error err = {0};
    if (network_parse(data, size, "network", &read, &err))
        require(read.convolutions.count > 0);
    else
        require_refusal(&err);
    arena_free(&memory);
    return 0;
}
