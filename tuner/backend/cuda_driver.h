/* What the files of the CUDA back end share. */
#pragma once

#include "tuner/backend/cuda_api.h"
#include "tuner/backend/driver.h"

#define CUDA_POINTER(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
extern struct cuda_table {
    CUDA_FUNCTIONS(CUDA_POINTER)
    CUDA_OPTIONAL_FUNCTIONS(CUDA_POINTER)
} cu;

/* Loads and starts the driver, once. `cu` is empty until then. */
bool cuda_need_driver(kerf_error *err);
/* Turns a status into an error, whose code tells whether the context is still usable. */
bool cuda_check(int status, const char *action, kerf_error *err);
/* For a feature whose function the driver lacks. Returns false. */
bool cuda_fail_old_driver(const char *feature, kerf_error *err);

bool cuda_create_image(gpu_context *ctx, const image_format *format, device_image *out,
                       kerf_error *err);
void cuda_release_image(const image_format *format, device_image image);
bool cuda_copy_image(gpu_context *ctx, void *queue, const image_format *format, device_image image,
                     void *memory, bool to_image, kerf_error *err);
bool cuda_encode_tensor_map(const tensor_layout *layout, void *memory, void *out, kerf_error *err);
