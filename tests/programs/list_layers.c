/* list_layers FILE [WIDTH HEIGHT]: a network's distinct convolutions, each with its count. */
#include "tuner/networks/network.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    static const char *const shown[] = {"width",       "height", "channels", "filters",
                                        "KERNEL_SIZE", "STRIDE", "GROUPS"};
    arena memory = {0};
    network read = {.memory = &memory,
                    .input_width = argc > 3 ? strtod(argv[2], NULL) : 0,
                    .input_height = argc > 3 ? strtod(argv[3], NULL) : 0};
    kerf_error err = {0};
    bool ok = argc > 1 && network_read(argv[1], &read, &err);
    for (size_t i = 0; ok && i < read.convolutions.count; i++) {
        const suite_entry *layer = &read.convolutions.entries[i];
        for (size_t k = 0; k < COUNT_OF(shown); k++)
            printf("%.0f ",
                   value_number(
                       layer->settings.items[named_values_find(&layer->settings, shown[k])].value));
        printf("%.0f\n", layer->weight);
    }
    fputs(ok ? "" : err.message, stderr);
    arena_free(&memory);
    return !ok;
}
