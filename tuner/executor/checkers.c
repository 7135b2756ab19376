/* Finds a checker, and says how to start it. */
#include "tuner/executor/checkers.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LOG_LIMIT = 1 << 20 };

/* A tool empties its log when it opens it. */
static const char UNOPENED[] = "unopened";

const char *checker_name(backend_id backend) {
    return backend == BACKEND_CUDA ? "compute-sanitizer" : "Oclgrind";
}

static bool is_program(const char *folder, size_t length, const char *tail, char path[PATH_MAX]) {
    return length && snprintf(path, PATH_MAX, "%.*s/%s", (int)length, folder, tail) < PATH_MAX &&
           file_exists(path) && access(path, X_OK) == 0;
}

bool checker_find(backend_id backend, char path[PATH_MAX]) {
    const char *program = backend == BACKEND_CUDA ? "compute-sanitizer" : "oclgrind";
    for (const char *rest = getenv("PATH"); rest && *rest;) {
        size_t length = strcspn(rest, ":");
        if (is_program(rest, length, program, path))
            return true;
        rest += length + (rest[length] == ':');
    }
    const char *toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    for (size_t i = 0; backend == BACKEND_CUDA && i < COUNT_OF(toolkits); i++)
        if (toolkits[i] &&
            is_program(toolkits[i], strlen(toolkits[i]), "bin/compute-sanitizer", path))
            return true;
    return false;
}

static void add_option(checker *c, const char *name, const char *setting) {
    c->argv[c->argc++] = name;
    c->argv[c->argc++] = setting;
}

static void add_sanitizer_options(checker *c) {
    add_option(c, "--tool", c->kind == CHECK_RACES ? "racecheck" : "memcheck");
    add_option(c, "--log-file", c->log_path.string);
    add_option(c, "--show-backtrace", "no");
    add_option(c, "--report-api-errors", "no");
    add_option(c, "--check-exit-code", "no");
    add_option(c, "--demangle", "simple");
    if (c->kind == CHECK_MEMORY) /* or an overrun could land in the next buffer, unseen */
        add_option(c, "--padding", "256");
}

/* The simulator's own limits are below those of most devices. */
static void add_oclgrind_options(checker *c, const device_model *device) {
    c->limits[0] = number_text((double)device->max_threads);
    c->limits[1] = number_text((double)device->max_shared);
    c->argv[c->argc++] = "--data-races";
    add_option(c, "--log", c->log_path.string);
    add_option(c, "--max-errors", "200");
    add_option(c, "--max-wgsize", c->limits[0].string);
    add_option(c, "--local-mem-size", c->limits[1].string);
    add_option(c, "--constant-mem-size", "16777216");
}

static bool mentions_atomics(const space *s) {
    for (size_t i = 0; i < s->source_count; i++)
        if (strstr(s->sources[i]->text, "atom"))
            return true;
    return false;
}

bool checker_open(checker *c, check_kind kind, const space *s, const device_model *device,
                  kerf_error *err) {
    *c = (checker){.name = checker_name(device->backend),
                   .simulates = BACKEND_TRAITS[device->backend].checker_simulates,
                   .kind = kind,
                   .warp_size = device->is_cpu ? 1 : device->warp_size,
                   .has_atomics = mentions_atomics(s),
                   .log = -1};
    if (!checker_find(device->backend, c->path))
        return fail(err, KERF_NOT_FOUND, "%s is not installed", c->name);
    /* In memory, so that a full disk cannot pass for a clean run and nothing is left behind. */
    c->log = memfd_create("kerf-checker", MFD_CLOEXEC);
    if (c->log < 0 || write(c->log, UNOPENED, strlen(UNOPENED)) < 0) {
        error_set(err, KERF_IO_ERROR, "cannot make a log for %s: %m", c->name);
        checker_close(c);
        return false;
    }
    snprintf(c->log_path.string, sizeof c->log_path.string, "/proc/%d/fd/%d", getpid(), c->log);
    c->argv[c->argc++] = c->path;
    if (c->simulates)
        add_oclgrind_options(c, device);
    else
        add_sanitizer_options(c);
    return true;
}

check_report checker_report(const checker *c, bool ran) {
    check_report report = {.verdict = CHECK_INCONCLUSIVE};
    char *log = calloc(LOG_LIMIT + 1, 1);
    if (!log || pread(c->log, log, LOG_LIMIT, 0) < 0)
        snprintf(report.message, sizeof report.message, "cannot read %s's log: %m", c->name);
    else if (strcmp(log, UNOPENED) == 0)
        snprintf(report.message, sizeof report.message, "%s did not start", c->name);
    else
        report = checker_judge_log(c, log, ran);
    free(log);
    return report;
}

void checker_close(checker *c) {
    if (c->log >= 0)
        close(c->log);
    c->log = -1;
}
