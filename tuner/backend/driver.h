/* What the back ends share. */
#pragma once

#include "tuner/backend/backend.h"

#define WATCHDOG_MESSAGE "the driver's watchdog ended a kernel that ran too long"
#define TAKEN_MESSAGE "it allows one process at a time, and another one has it"

extern const backend CUDA_BACKEND, OPENCL_BACKEND;

typedef struct driver_symbol {
    const char *name;
    size_t offset; /* of its pointer in the table */
    bool optional;
} driver_symbol;

/* Fills a table of function pointers from a library opened with dlopen(). */
bool driver_bind(void *library, const driver_symbol *symbols, size_t count, void *table,
                 kerf_error *err);
void driver_format_uuid(const unsigned char bytes[16], char out[33]);
