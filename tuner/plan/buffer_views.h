/* A buffer as a kernel may see it besides plain memory. What the device or the configuration rules
 * out is KERF_LAUNCH_FAILED. */
#pragma once

#include "tuner/plan/schedule.h"

/* In bytes. */
bool view_offset(const problem *p, const argument *arg, size_t *out, kerf_error *err);
bool view_as_image(const problem *p, const argument *arg, image_format *out, kerf_error *err);
bool view_as_tensor(const problem *p, const argument *arg, tensor_layout *out, kerf_error *err);
/* For clusters and tensor maps. A device that is known only by name is taken to have them. */
bool device_check_clusters(const device_model *device, const char *feature, kerf_error *err);
