/* The problems that a command line names, and the devices to run them on. */
#pragma once

#include "cli/settings.h"
#include "tuner/images/image.h"
#include "tuner/tune/tune.h"

extern const flag FLAG_IMAGE, FLAG_SUITE, FLAG_COMPILE_TIMEOUT, FLAG_RUN_TIMEOUT, FLAG_WARM_CACHE;

typedef struct workload {
    arena memory;
    team *teams;
    size_t team_count;
    size_t named; /* problems for each team, those skipped included */
    space **spaces;
    size_t space_count;
    image *images;
    size_t image_count;
} workload;

/* From the operands, --device, --backend, --objective, --size, --image, --suite and --set. With no
 * operand: every built-in, under both objectives where it has a pipeline. Of several problems, one
 * that a device cannot hold is skipped aloud. `database` may be NULL. Free it either way. */
bool workload_read(const args *given, db *database, workload *out, kerf_error *err);
void workload_free(workload *w);

/* How many compile processes suit this machine and these devices. */
size_t workload_default_jobs(const workload *w);
bool workload_read_timeouts(const args *given, timeouts *out, kerf_error *err);
