/* The "compiler" for a kernel whose source is lost. Its source file is the kernel's line of
 * binary.entries, and then lines of the code in hexadecimal. */
#include "base/hex.h"
#include "tuner/compile/compiler.h"
#include "tuner/space/code_text.h"

#include <stdio.h>

static bool prebuilt_identify(const device_info *device, char out[COMPILER_NAME_BYTES],
                              kerf_error *err) {
    (void)device, (void)err;
    snprintf(out, COMPILER_NAME_BYTES, "none");
    return true;
}

static bool prebuilt_read(gpu_context *ctx, const program *source, binary *out, kerf_error *err) {
    (void)ctx;
    for (const char *line = source->source; *line; line = code_next_line(line)) {
        size_t length = strcspn(line, "\n");
        if (*line == '#' || length == 0)
            continue;
        if (out->entries.length == 0)
            text_printf(&out->entries, "%.*s\n", (int)length, line);
        else if (!hex_read(line, length, &out->code))
            return fail(err, KERF_COMPILE_FAILED, "%s is no compiled kernel from kerf capture",
                        source->source_name);
    }
    return !(out->code.failed || out->entries.failed) || fail_memory(err);
}

const compiler_table PREBUILT_COMPILER = {.identify = prebuilt_identify, .compile = prebuilt_read};
