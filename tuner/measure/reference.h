/* A reference written in C: what a space names with "reference": {"function": NAME}. */
#pragma once

#include <stdbool.h>

typedef struct reference_call reference_call;

/* A size, constant or scalar of the problem, which must exist. */
double reference_number(const reference_call *call, const char *name);
/* A constant that is a string; "" if it is not one. */
const char *reference_text(const reference_call *call, const char *name);
/* Host memory of an "in", "out" or "inout" buffer, which must exist. Inputs are filled. */
void *reference_buffer(const reference_call *call, const char *name);

typedef struct reference_function {
    const char *name;
    /* Writes every element of every output. False if memory ran out. */
    bool (*run)(const reference_call *call);
} reference_function;
