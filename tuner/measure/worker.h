/* The worker's side: a process that compiles or runs kernels for a controller, and may crash. */
#pragma once

#include "tuner/measure/protocol.h"
#include "tuner/measure/reference.h"

/* What the command line lends to workers, and the library does without. */
typedef struct worker_tools {
    const reference_function *const *references; /* ends in NULL */
    image_decoder *decode_image;
    int (*reference_threads)(void);
} worker_tools;

/* The C reference that the space names. NULL, as KERF_BAD_INPUT, if there is none of that name. */
const reference_function *worker_find_reference(const worker_tools *tools, const space *s,
                                                kerf_error *err);

/* main() hands over when its first argument is this. */
#define WORKER_ARGUMENT "--worker"

/* Serves requests until the controller is gone. */
_Noreturn void worker_main(const worker_tools *tools);

/* Tells the controller what comes next, and that it may take `seconds`. */
void worker_announce(worker_phase phase, double seconds);
void worker_announce_entrant(size_t index);
/* Finds this process's own handle for a device that the controller described. */
bool worker_find_device(device_info *device, kerf_error *err);

/* Takes its request from `m`, and leaves its reply there. False if the device is lost, so that the
 * process must end. */
bool serve_run(const worker_tools *tools, request_kind kind, message *m);
