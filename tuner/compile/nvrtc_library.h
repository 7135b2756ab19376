/* Finds and loads NVRTC, and the toolkit's headers that go with it. */
#pragma once

#include "base/file.h"
#include "tuner/backend/backend.h"

#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcVersion, (int *, int *))                                                                \
    X(nvrtcGetNumSupportedArchs, (int *))                                                          \
    X(nvrtcGetSupportedArchs, (int *))                                                             \
    X(nvrtcCreateProgram,                                                                          \
      (void **, const char *, const char *, int, const char *const *, const char *const *))        \
    X(nvrtcDestroyProgram, (void **))                                                              \
    X(nvrtcAddNameExpression, (void *, const char *))                                              \
    X(nvrtcCompileProgram, (void *, int, const char *const *))                                     \
    X(nvrtcGetLoweredName, (void *, const char *, const char **))                                  \
    X(nvrtcGetProgramLogSize, (void *, size_t *))                                                  \
    X(nvrtcGetProgramLog, (void *, char *))                                                        \
    X(nvrtcGetPTXSize, (void *, size_t *))                                                         \
    X(nvrtcGetPTX, (void *, char *))                                                               \
    X(nvrtcGetCUBINSize, (void *, size_t *))                                                       \
    X(nvrtcGetCUBIN, (void *, char *))

#define POINTER(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
typedef struct nvrtc {
    NVRTC_FUNCTIONS(POINTER)
    int version;           /* as in 13000 */
    char folder[PATH_MAX]; /* of the library */
} nvrtc;

/* The newest that knows the device, and whose code its driver can load. A driver version of 0
 * stands for any. NULL, as KERF_NO_COMPILER, if there is none. It stays loaded. */
const nvrtc *nvrtc_choose(const device_info *device, kerf_error *err);
/* Appends a -I option for each folder of headers, with a newline after it. */
void nvrtc_write_header_options(const nvrtc *rtc, text *out);
