/* The worker's side: a process that compiles or runs kernels for a controller, and may crash. */
#pragma once

#include "tuner/measure/tools.h"
#include "tuner/worker/protocol.h"

/* main() hands over when its first argument is this. */
#define WORKER_ARGUMENT "--worker"

/* Serves requests until the controller is gone. */
_Noreturn void worker_main(const worker_tools *tools);

/* Finds this process's own handle for a device that the controller described. */
bool worker_find_device(device_info *device, kerf_error *err);

/* Takes its request from `m`, and leaves its reply there. False if the device is lost, so that the
 * process must end. */
bool serve_run(const worker_tools *tools, request_kind kind, message *m);
