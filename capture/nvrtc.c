/* NVRTC's programs. Each that compiles is saved with its code, by which kerf finds it again. A
 * process may hold two versions of NVRTC, so its functions are looked up for each call. */
#include "capture/files.h"
#include "capture/handles.h"
#include "capture/interpose.h"
#include "capture/session.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NVRTC_INTERNAL_ERROR = 11 };

EXPORTED int nvrtcCreateProgram(void **program, const char *source, const char *name,
                                int header_count, const char *const *headers,
                                const char *const *header_names);
EXPORTED int nvrtcCompileProgram(void *program, int option_count, const char *const *options);

static const hook HOOKS[] = {HOOK(nvrtcCreateProgram) HOOK(nvrtcCompileProgram){0}};
hooked_library NVRTC_LIBRARY = {HOOKS, "nvrtcVersion", NULL};

/* Their fields so far, until they are compiled. */
static handle_table programs = HANDLE_TABLE;

static void free_fields(text *fields) {
    if (fields)
        text_free(fields);
    free(fields);
}

int nvrtcCreateProgram(void **program, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names) {
    __typeof__(nvrtcCreateProgram) *create =
        interpose_find(&NVRTC_LIBRARY, "nvrtcCreateProgram", CALLER);
    int status = create ? create(program, source, name, header_count, headers, header_names)
                        : NVRTC_INTERNAL_ERROR;
    text *fields = status == 0 && session_get() && !session_get()->is_closed
                       ? calloc(1, sizeof *fields)
                       : NULL;
    if (!fields)
        return status;
    program_add_field(fields, FIELD_SOURCE, source);
    for (int i = 0; i < header_count; i++) {
        program_add_field(fields, FIELD_HEADER_NAME, header_names[i]);
        program_add_field(fields, FIELD_HEADER_TEXT, headers[i]);
    }
    free_fields(handles_put(&programs, *program, fields));
    return status;
}

/* `kind` is "CUBIN" or "PTX". */
static bool save_code(const char *folder, void *program, const char *kind, const void *caller) {
    char name[32];
    snprintf(name, sizeof name, "nvrtcGet%sSize", kind);
    int (*get_size)(void *, size_t *) = interpose_find(&NVRTC_LIBRARY, name, caller);
    snprintf(name, sizeof name, "nvrtcGet%s", kind);
    int (*get)(void *, char *) = interpose_find(&NVRTC_LIBRARY, name, caller);
    size_t bytes = 0;
    char *code = get_size && get && get_size(program, &bytes) == 0 && bytes ? malloc(bytes) : NULL;
    kerf_error unused;
    bool ok = code && get(program, code) == 0 && files_save(folder, "binary", code, bytes, &unused);
    free(code);
    return ok;
}

/* If this fails, the kernel is captured without its source. */
static void save(void *program, const text *fields, const void *caller) {
    static atomic_uint count;
    char folder[64];
    kerf_error unused;
    snprintf(folder, sizeof folder, "nvrtc-%d-%u", getpid(), ++count);
    if (!fields->failed && files_make_folder(folder, &unused) &&
        (save_code(folder, program, "CUBIN", caller) || save_code(folder, program, "PTX", caller)))
        files_save(folder, "program", fields->data, fields->length, &unused);
}

int nvrtcCompileProgram(void *program, int option_count, const char *const *options) {
    __typeof__(nvrtcCompileProgram) *compile =
        interpose_find(&NVRTC_LIBRARY, "nvrtcCompileProgram", CALLER);
    int status = compile ? compile(program, option_count, options) : NVRTC_INTERNAL_ERROR;
    text *fields = status == 0 ? handles_put(&programs, program, NULL) : NULL;
    if (!fields)
        return status;
    program_add_folder(fields);
    for (int i = 0; i < option_count; i++)
        program_add_field(fields, FIELD_OPTION, options[i]);
    save(program, fields, CALLER);
    free_fields(fields);
    return status;
}
