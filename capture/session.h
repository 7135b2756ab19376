/* The session from inside the program: counts and times, and the choice of launches to take. */
#pragma once

#include "capture/protocol.h"

/* NULL unless kerf started the program, and still waits for it. */
session *session_get(void);
/* As session_get(), and notes that this process uses a driver. Needed before the calls below. */
session *session_join(void);
/* Something that hinders the whole capture. The first report stays. */
void session_report(const char *format, ...) PRINTF_LIKE(1);
/* Whether the user may have asked for the kernel of this name, which may be mangled. */
bool session_wants(const char *name);
/* NULL once there is no room for another. */
kernel_activity *session_find_kernel(backend_id backend, const char *name);

/* What is to be done with one launch. */
typedef struct launch_orders {
    kernel_activity *kernel;
    shape_activity *shape;
    uint64_t number;
    uint64_t sample_weight; /* 0 if its time is not needed */
    uint32_t take;          /* the N of its folder, or 0. session_end_take() must follow. */
} launch_orders;

/* `obstacle` is why this launch cannot be taken, or NULL. */
launch_orders session_count_launch(kernel_activity *k, const thread_shape *shape,
                                   const char *obstacle);
/* For a launch that the driver refused. */
void session_uncount_launch(const launch_orders *orders);
void session_add_time(shape_activity *shape, double ms, uint64_t weight);
/* `problem` is NULL for a success. Returns the take that is no longer needed, or 0. */
uint32_t session_end_take(const launch_orders *orders, uint64_t bytes, const char *problem);
