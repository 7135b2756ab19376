/* Finds the worker's executable, and starts it clean of all that the host process has set up. */
#pragma once

#include "base/file.h"

#include <sys/types.h>

/* $KERF_WORKER, else beside the file that holds this code, or in the folder kerf there. */
bool worker_find(char path[PATH_MAX], kerf_error *err);

/* Starts it in a process group of its own, under the command `wrapper` if that is not NULL. Its
 * output goes to $KERF_WORKER_LOG, or nowhere. */
bool worker_spawn(const char *path, const char *const *wrapper, int socket, int store, pid_t *pid,
                  kerf_error *err);

/* Says which limit stands behind an errno, and returns false. */
bool fail_shortage(kerf_error *err, const char *what, int error_number);
