/* An application with a kernel of its own, which its database holds.
 *     camera DATABASE WIDTH HEIGHT < mosaic > rgb
 *     camera DATABASE MANIFEST        tunes for this machine, until Ctrl-C */
#include <kerf_tune.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static volatile sig_atomic_t was_interrupted;

static void note_interrupt(int signal_number) {
    was_interrupted = signal_number;
}

static int is_cancelled(void *context) {
    (void)context;
    return was_interrupted;
}

static kerf_status tune(const char *database, const char *path, kerf_error *err) {
    kerf_tune_options options = {
        .db = database, .budget = 300, .low_priority = 1, .listener.cancelled = is_cancelled};
    kerf_manifest *manifest;
    signal(SIGINT, note_interrupt);
    kerf_status status = kerf_manifest_read(path, database, &manifest, err);
    if (status == KERF_OK)
        status = kerf_tune(manifest->problems, manifest->count, &options, NULL, err);
    kerf_manifest_free(manifest);
    return status;
}

static kerf_status develop_frames(kerf_plan *plan, kerf_error *err) {
    void *buffers[2];
    fprintf(stderr, "%s\n", kerf_answer_reason(kerf_plan_answer(plan)));
    if (kerf_plan_host_buffer(plan, 0, &buffers[0], err) ||
        kerf_plan_host_buffer(plan, 1, &buffers[1], err))
        return err->code;
    while (fread(buffers[0], kerf_plan_buffer_bytes(plan, 0), 1, stdin) == 1) {
        if (kerf_plan_run_host(plan, buffers, 2, err))
            return err->code;
        fwrite(buffers[1], kerf_plan_buffer_bytes(plan, 1), 1, stdout);
    }
    return KERF_OK;
}

static kerf_status develop(const char *database, long width, long height, kerf_error *err) {
    kerf_request request = {
        .space = "demosaic", .size = {width, height}, .objective = KERF_END_TO_END};
    kerf_db *db;
    kerf_plan *plan = NULL;
    kerf_status status = kerf_open(database, &db, err);
    if (status == KERF_OK)
        status = kerf_plan_create(db, &request, &plan, err);
    if (status == KERF_OK)
        status = develop_frames(plan, err);
    kerf_plan_destroy(plan);
    kerf_close(db);
    return status;
}

int main(int argc, char **argv) {
    kerf_error err = {KERF_BAD_INPUT, "usage: camera DATABASE (WIDTH HEIGHT | MANIFEST)"};
    kerf_status status = err.code;
    if (argc == 3)
        status = tune(argv[1], argv[2], &err);
    else if (argc == 4)
        status = develop(argv[1], strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10), &err);
    if (status != KERF_OK)
        fprintf(stderr, "%s\n", err.message);
    return status != KERF_OK;
}
