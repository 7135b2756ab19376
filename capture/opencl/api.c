#include "capture/opencl/api.h"

struct opencl_functions real;

static const hook HOOKS[] = {OPENCL_HOOKS(HOOK){0}};
hooked_library OPENCL_LIBRARY = {HOOKS, "clGetContextInfo", NULL};

/* Any loader serves for all of a program's objects, since each object carries its driver's table.
 */
bool opencl_enter(const void *caller) {
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    static _Atomic bool has_started;
    static bool is_capturing;
    if (has_started)
        return is_capturing;
    struct opencl_functions found;
#define FIND(name) found.name = (__typeof__(name) *)interpose_find(&OPENCL_LIBRARY, #name, caller);
    OPENCL_FUNCTIONS(FIND)
    pthread_mutex_lock(&starting);
    if (!has_started) {
        real = found;
        is_capturing = session_join() && real.clEnqueueMarkerWithWaitList;
        if (session_get() && !is_capturing)
            session_report("its OpenCL library is older than version 1.2");
        has_started = true;
    }
    pthread_mutex_unlock(&starting);
    return is_capturing;
}
