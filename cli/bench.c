/* kerf bench */
#include "base/must.h"
#include "cli/bench/print.h"
#include "cli/interrupt.h"
#include "cli/workload.h"

#include <string.h>
#include <sys/utsname.h>

static const char *name_cpu(arena *memory) {
    text info = {0};
    kerf_error ignored;
    struct utsname system = {0};
    char name[128] = "";
    file_read("/proc/cpuinfo", 1 << 24, &info, &ignored);
    const char *line = strstr(text_string(&info), "model name");
    if (!line || sscanf(line, "%*[^:]: %127[^\n]", name) != 1) /* Arm has no such line */
        snprintf(name, sizeof name, "%s", uname(&system) == 0 ? system.machine : "unknown");
    text_free(&info);
    return must(arena_string(memory, name));
}

static bool is_interrupted(void *unused) {
    (void)unused;
    return interrupt_was_requested();
}

/* After an interrupt it prints the problems that were finished. */
static bool bench_goals(const args *given, const bench_tools *tools, const team *t,
                        kerf_error *err) {
    bool json = args_has(given, &FLAG_JSON), is_suite = args_has(given, &FLAG_SUITE);
    sheet *sheets = must(arena_array(tools->memory, t->goal_count, sizeof *sheets));
    const char *cpu = name_cpu(tools->memory);
    limits measured;
    size_t done = 0;
    if (runner_measure_limits(tools->runner, &measured.gflops, &measured.gb_per_s, err) != RUN_DONE)
        return false;
    interrupt_catch();
    tools->runner->patience = (patience){is_interrupted, NULL};
    for (; done < t->goal_count && !interrupt_was_requested(); done++) {
        say("measuring %s, %zu of %zu", t->goals[done].label, done + 1, t->goal_count);
        if (!sheet_measure(tools, &t->goals[done], &sheets[done], err))
            break;
        sheets[done].limits = measured;
        if (!json && !is_suite)
            print_sheet(&sheets[done], cpu);
        fflush(stdout);
    }
    if (done < t->goal_count && !interrupt_was_requested())
        return false;
    if (done && json)
        print_json(sheets, done, is_suite && done == t->goal_count, cpu);
    else if (done && is_suite)
        print_suite(sheets, done, cpu);
    fflush(stdout);
    return done == t->goal_count ||
           fail(err, KERF_LAUNCH_FAILED, "interrupted after %zu of %zu problems", done,
                t->goal_count);
}

static bool run_bench(const args *given, kerf_error *err) {
    const char *device = args_text(given, &FLAG_DEVICE);
    if (device && strcasecmp(device, "all") == 0)
        return fail_input(err, "bench takes one device at a time");
    workload work = {0};
    runner run;
    timeouts time_limits;
    bench_tools tools = {.memory = &work.memory, .runner = &run};
    bool ok = workload_read_timeouts(given, &time_limits, err) &&
              settings_open_database(given, &tools.database, err) &&
              workload_read(given, tools.database, &work, err);
    if (ok) {
        tools.device = work.teams->devices[0];
        tools.compilers = pool_create(workload_default_jobs(&work), time_limits.compile_s);
        ok = runner_init(&run, tools.device, time_limits, args_has(given, &FLAG_WARM_CACHE), err) &&
             bench_goals(given, &tools, work.teams, err);
        runner_free(&run);
        pool_destroy(tools.compilers);
    }
    db_close(tools.database);
    workload_free(&work);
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
    .flags = (const flag *const[]){&FLAG_SIZE, &FLAG_IMAGE, &FLAG_SUITE, &FLAG_SET, &FLAG_OBJECTIVE,
                                   &FLAG_DEVICE, &FLAG_BACKEND, &FLAG_COMPILE_TIMEOUT,
                                   &FLAG_RUN_TIMEOUT, &FLAG_WARM_CACHE, &FLAG_DB, &FLAG_JSON, NULL},
    .run = run_bench,
};
