/* Stands in for NVRTC 13.MINOR, which knows the architecture ARCH. Each compile fails, with its
 * options as the error. tests/stand_ins.py adds the functions that only succeed. */
#include "tuner/compile/nvrtc_library.h"

#include <string.h>

#ifndef MINOR
#define MINOR 0
#define ARCH 90
#endif

#define DECLARE(name, parameters) int name parameters; // NOLINT(bugprone-macro-parentheses)
NVRTC_FUNCTIONS(DECLARE)

static char log_text[4096];

int nvrtcVersion(int *major, int *minor) {
    *major = 13;
    *minor = MINOR;
    return 0;
}

int nvrtcGetNumSupportedArchs(int *count) {
    *count = 1;
    return 0;
}

int nvrtcGetSupportedArchs(int *archs) {
    *archs = ARCH;
    return 0;
}

int nvrtcCompileProgram(void *unit, int count, const char *const *options) {
    (void)unit;
    int length = snprintf(log_text, sizeof log_text, "error:");
    for (int i = 0; i < count && length < (int)sizeof log_text; i++)
        length += snprintf(log_text + length, sizeof log_text - (size_t)length, " %s", options[i]);
    return 1;
}

int nvrtcGetProgramLogSize(void *unit, size_t *bytes) {
    (void)unit;
    *bytes = strlen(log_text) + 1;
    return 0;
}

int nvrtcGetProgramLog(void *unit, char *out) {
    (void)unit;
    memcpy(out, log_text, strlen(log_text) + 1);
    return 0;
}
