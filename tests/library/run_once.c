/* Usage: run_once DEVICE. For each line "SPACE OBJECTIVE NAME=VALUE..." of standard input, makes a
 * plan, runs it once and says so. Unlike the tuner's buffers, a plan's have no guards,
 * so a memory checker sees the first stray byte. */
#include "tests/library/require.h"
#include "tuner/kerf.h"

#include <string.h>

enum { MOST_SETTINGS = 64, MOST_BUFFERS = 8 };
static kerf_error err;

static void run(const kerf_request *request) {
    kerf_plan *plan;
    void *buffers[MOST_BUFFERS];
    size_t count = 0;
    require_ok(kerf_plan_create(NULL, request, &plan, &err));
    for (; count < MOST_BUFFERS && kerf_plan_buffer_name(plan, count); count++) {
        require_ok(kerf_plan_host_buffer(plan, count, &buffers[count], &err));
        memset(buffers[count], 0x3C, kerf_plan_buffer_bytes(plan, count));
    }
    require_ok(kerf_plan_run_host(plan, buffers, count, &err));
    puts("ran");
    kerf_plan_destroy(plan);
}

int main(int argc, char **argv) {
    require(argc == 2);
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        kerf_setting settings[MOST_SETTINGS];
        kerf_request request = {
            .space = strtok(line, " "), .settings = settings, .device = argv[1]};
        if (strcmp(strtok(NULL, " "), "end-to-end") == 0)
            request.objective = KERF_END_TO_END;
        for (char *name; request.setting_count < MOST_SETTINGS && (name = strtok(NULL, "=\n"));)
            settings[request.setting_count++] =
                (kerf_setting){.name = name, .text = strtok(NULL, " \n")};
        run(&request);
    }
    return 0;
}
