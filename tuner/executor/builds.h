/* Configurations that are being built: each needs one program or several from the compile pool. */
#pragma once

#include "tuner/executor/compile_pool.h"
#include "tuner/tune/events.h"

typedef struct pending_build pending_build;

typedef struct build_list {
    compile_pool *pool;
    const device_info *device;
    pending_build *first; /* oldest first */
} build_list;

typedef struct finished_build {
    uint64_t ticket;
    build_report report; /* it points at `failure` */
    measurement failure;
    const char *note; /* from the compiler, or ""; it lasts as long as the pool */
} finished_build;

/* Each is false when memory runs out. */
bool builds_add(build_list *list, uint64_t ticket, const problem *p, const value_index *config);
/* The reference's programs, and kerf's own checking kernels. The run worker reports their failures.
 */
bool builds_add_reference(build_list *list, uint64_t ticket, const problem *p,
                          const value_index *config, answer_source answer);

/* False if none is finished. */
bool builds_take_finished(build_list *list, finished_build *out);
/* Forgets them all. */
void builds_cancel(build_list *list, bool running_too);
