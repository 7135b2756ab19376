#include "tuner/workload/shard.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SHARDS = 100000 };

static long variable(const char *name, long otherwise) {
    const char *typed = getenv(name);
    char *end;
    long number = typed ? strtol(typed, &end, 10) : 0;
    return typed && end > typed && !*end ? number : otherwise;
}

static bool find_array_place(shard *out, kerf_error *err) {
    long id = variable("SLURM_ARRAY_TASK_ID", -1);
    if (id < 0)
        return true;
    long first = variable("SLURM_ARRAY_TASK_MIN", 0), last = variable("SLURM_ARRAY_TASK_MAX", -1);
    long stride = variable("SLURM_ARRAY_TASK_STEP", 1),
         span = stride > 0 && last >= first ? (last - first) / stride + 1 : 0;
    long count = variable("SLURM_ARRAY_TASK_COUNT", span);
    if (count < 1 || stride < 1 || (span && span != count) || id < first ||
        (id - first) / stride >= count)
        return fail_input(
            err,
            "`shard` auto needs an evenly spaced Slurm array, such as --array=0-7; else give `shard` I/N");
    *out = (shard){(size_t)((id - first) / stride), (size_t)count};
    return true;
}

/* mpirun comes first: inside a Slurm job, its ranks all inherit one SLURM_PROCID. A batch script
 * or a shell under salloc has SLURM_NTASKS too, but is one process, and in no step of srun's. */
static shard find_rank(void) {
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
                                           {"SLURM_PROCID", "SLURM_NTASKS"}};
    const long first_special_step = 0xFFFFFFF0; /* such as the interactive one */
    long own_step = variable("SLURM_STEP_ID", -1);
    bool is_outside_steps =
        own_step < 0 ? getenv("SLURM_JOB_ID") != NULL : own_step >= first_special_step;
    for (size_t i = 0; i < COUNT_OF(names) - (is_outside_steps ? 2 : 0); i++) {
        long rank = variable(names[i][0], -1), count = variable(names[i][1], 0);
        if (rank >= 0 && rank < count)
            return (shard){(size_t)rank, (size_t)count};
    }
    return (shard){0, 0};
}

/* Ranks inside an array's task split that task's share. */
static bool find_place(shard *out, kerf_error *err) {
    shard task = {0, 0}, rank = find_rank();
    if (!find_array_place(&task, err))
        return false;
    if (!task.count && !rank.count)
        return fail_input(
            err,
            "`shard` auto found no Slurm array, Slurm task or MPI rank; run it under sbatch --array, srun or mpirun, or give `shard` I/N");
    rank.count += !rank.count;
    *out = (shard){task.index * rank.count + rank.index, (task.count + !task.count) * rank.count};
    return true;
}

bool shard_parse(const char *typed, shard *out, kerf_error *err) {
    *out = (shard){0, 1};
    if (!typed || strcasecmp(typed, "auto") == 0)
        return !typed || find_place(out, err);
    char *slash, *end;
    long index = strtol(typed, &slash, 10), count = *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
    if (slash == typed || count < 1 || count > MOST_SHARDS || *end || index < 0 || index >= count)
        return fail_input(
            err, "`shard` %s: expected auto, or I/N with I from 0 to N-1, such as 0/4", typed);
    *out = (shard){(size_t)index, (size_t)count};
    return true;
}

void shard_name_database(shard own, char path[PATH_MAX]) {
    for (char *mark, rest[PATH_MAX]; (mark = strstr(path, "%s"));) {
        snprintf(rest, sizeof rest, "%s", mark + 2);
        snprintf(mark, PATH_MAX - (size_t)(mark - path), "%zu%s", own.index, rest);
    }
}

void shard_divide(shard own, workload *w, executor_settings *settings) {
    bool enough = true;
    for (size_t i = 0; i < w->group_count; i++)
        enough &= w->groups[i].goal_count >= own.count;
    for (size_t i = 0; own.count > 1 && i < w->group_count; i++)
        for (size_t j = 0; j < w->groups[i].goal_count; j++)
            w->groups[i].goals[j].range = NULL; /* a rule needs all of a range's winners */
    settings->shard = enough ? 0 : own.index;
    settings->shard_count = enough ? 1 : own.count;
    for (device_group *g = w->groups; enough && g < w->groups + w->group_count; g++) {
        size_t kept = 0;
        for (size_t i = own.index; i < g->goal_count; i += own.count) {
            g->goals[kept] = g->goals[i];
            g->sources[kept++] = g->sources[i];
        }
        g->goal_count = kept;
    }
}
