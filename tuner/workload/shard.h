/* This process's share of the work. */
#pragma once

#include "base/file.h"
#include "tuner/workload/workload.h"

typedef struct shard {
    size_t index, count;
} shard;

/* "I/N", "auto" (from a Slurm array, a Slurm task or an MPI rank), or NULL for everything. */
bool shard_parse(const char *typed, shard *out, kerf_error *err);
/* Replaces each %s in a database's path with the shard's number. */
void shard_name_database(shard own, char path[PATH_MAX]);
/* Keeps this shard's goals where there are enough to go round; else has `settings` split each
 * goal's configurations. */
void shard_divide(shard own, workload *w, executor_settings *settings);
