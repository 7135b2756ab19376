/* T1 problem files, in the dialects of Kernel Tuner and KTT, as spaces. docs/t1.md gives the
 * mapping. */
#pragma once

#include "base/json.h"

bool t1_is_problem(const cJSON *root);
/* The space that the T1 file at `path` stands for. The caller frees it with cJSON_Delete(). */
cJSON *t1_convert(const cJSON *root, const char *path, kerf_error *err);
/* Rewords the place at the front of a message about that space, to name the T1 file's keys. */
void t1_reword(kerf_error *err);
