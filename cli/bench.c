/* kerf bench */
#include "cli/bench/print.h"
#include "cli/interrupt.h"
#include "cli/problems.h"

static bool run_bench(const args *given, kerf_error *err) {
    problem_list problems;
    kerf_tune_options options;
    bool ok =
        problems_read(given, false, &problems, err) && problems_read_options(given, &options, err);
    if (ok) {
        char *json;
        interrupt_catch();
        kerf_status status = kerf_bench(problems.items, problems.count, &options, &json, err);
        ok = problems_print(given, status, json, bench_print, err);
    }
    arena_free(&problems.memory);
    return ok;
}

const command bench_command = {
    .name = "bench",
    .operands = "SPACE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Time the presets, the default and the winner beside the CPU and the device's limit",
    .details =
        "It splits the time into compiling, the first run, the steady kernel and the copies, and\n"
        "says what bounds the work and whether the device beats the CPU. It stores nothing.",
    .examples = "kerf bench gaussian --size 1920x1080 --size 3840x2160\n"
                "kerf bench bilateral --image photo.png --objective end-to-end\n"
                "kerf bench conv2d --suite yolov4-tiny --device opencl",
    .flags = (const flag *const[]){PROBLEM_FLAGS, &FLAG_COMPILE_TIMEOUT, &FLAG_RUN_TIMEOUT,
                                   &FLAG_WARM_CACHE, &FLAG_DB, &FLAG_JSON, NULL},
    .run = run_bench,
};
