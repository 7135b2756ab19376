/* Reads a kernel's parameters from PTX, which works with no GPU and with every driver:
 *     .visible .entry blur(.param .u64 blur_param_0, .param .align 8 .b8 blur_param_1[24]) */
#include "tuner/compile/compiler.h"

#include <stdlib.h>
#include <string.h>

static const char *find_entry(const char *ptx, const char *name) {
    static const char mark[] = ".entry ";
    size_t length = strlen(name);
    for (const char *at = ptx; (at = strstr(at, mark));) {
        at += strlen(mark);
        if (strncmp(at, name, length) == 0 && at[length] == '(')
            return at + length;
    }
    return NULL;
}

static void write_parameter(const char *start, const char *end, text *out) {
    for (const char *at = start; at < end; at++) {
        char *after;
        long bits = *at == '.' && strchr("usfb", at[1]) ? strtol(at + 2, &after, 10) : 0;
        if (bits == 0)
            continue;
        const char *bracket = memchr(at, '[', (size_t)(end - at));
        /* A pointer is a plain 64-bit integer here. */
        parameter_kind kind = at[1] == 'f'                 ? PARAMETER_FLOAT
                              : at[1] == 'b' || bits == 64 ? PARAMETER_OPAQUE
                                                           : PARAMETER_INTEGER;
        text_printf(out, " %c%ld", kind, bits / 8 * (bracket ? strtol(bracket + 1, NULL, 10) : 1));
        return;
    }
}

static bool uses_textures(const char *body) {
    static const char *const instructions[] = {"\ttex.", "\ttld4.", "\tsuld.", "\tsust."};
    const char *end = strstr(body, "\n}");
    for (size_t i = 0; end && i < COUNT_OF(instructions); i++)
        if (memmem(body, (size_t)(end - body), instructions[i], strlen(instructions[i])))
            return true;
    return false;
}

void ptx_write_parameters(const char *ptx, const char *kernel_name, text *out) {
    const char *at = find_entry(ptx, kernel_name);
    while (at && *at && *at != ')') {
        const char *end = at + 1 + strcspn(at + 1, ",)");
        write_parameter(at, end, out);
        at = end;
    }
    if (at && uses_textures(at))
        text_printf(out, " %c0", PARAMETER_USES_TEXTURES);
}
