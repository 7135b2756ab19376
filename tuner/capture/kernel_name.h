/* What a kernel's name in compiled code tells. */
#pragma once

#include "tuner/draft/workspace.h"

typedef struct kernel_name {
    const char *compiled;           /* _ZN3sim4stepIfLi8EEEvPT_ */
    const char *shown;              /* sim::step<float, 8> */
    const char *qualified, *plain;  /* sim::step; step */
    const char *template_arguments; /* "float, 8", or NULL */
    const char *parameters;         /* "float*"; NULL where the name is not mangled */
} kernel_name;

kernel_name kernel_name_read(workspace *w, const char *compiled);
/* Whether the user may have meant it by `wanted`. */
bool kernel_name_matches(const kernel_name *name, const char *wanted);
/* As C++ spells it. One that is not mangled stays as it is. */
const char *name_demangle(workspace *w, const char *compiled);
