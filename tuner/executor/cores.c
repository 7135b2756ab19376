/* How many cores this process may really use. */
#include "base/file.h"
#include "tuner/executor/compile_pool.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* The first two numbers in a file; 0 for one that is missing, as "max" is. */
static void read_numbers(const char *folder, const char *name, double out[2]) {
    char path[PATH_MAX], *end;
    text contents = {0};
    kerf_error ignored;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    file_read(path, 4096, &contents, &ignored);
    out[0] = strtod(text_string(&contents), &end);
    out[1] = strtod(end, NULL);
    text_free(&contents);
}

/* The tightest quota from a group up to the root, under cgroup v2 or v1. */
static double quota_of(const char *mount, const char *group) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", mount, group);
    double cores = INFINITY;
    for (char *end = strchr(folder, '\0'); end && end >= folder + strlen(mount);
         end = strrchr(folder, '/')) {
        double limit[2], quota[2], period[2];
        *end = '\0';
        read_numbers(folder, "cpu.max", limit);
        read_numbers(folder, "cpu.cfs_quota_us", quota);
        read_numbers(folder, "cpu.cfs_period_us", period);
        cores = limit[0] > 0 && limit[1] > 0 ? fmin(cores, limit[0] / limit[1]) : cores;
        cores = quota[0] > 0 && period[0] > 0 ? fmin(cores, quota[0] / period[0]) : cores;
    }
    return cores;
}

size_t available_cores(void) {
    cpu_set_t allowed;
    double cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    text groups = {0};
    kerf_error ignored;
    char *rest = file_read("/proc/self/cgroup", 1 << 16, &groups, &ignored) ? groups.data : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) { /* id:controllers:group */
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (!*controllers || find_word(controllers, "cpu")))
            cores =
                fmin(cores, quota_of(*controllers ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup", line));
    }
    text_free(&groups);
    return (size_t)fmax(1, ceil(cores));
}
