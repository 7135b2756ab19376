/* kerf capture. Standard output is the program's, so all of kerf's own text goes to standard error.
 */
#include "base/must.h"
#include "cli/interrupt.h"
#include "cli/reply.h"
#include "cli/table.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const flag FLAG_FOLDER = {
    .name = "output", .value = "DIR", .letter = 'o', .help = "the folder for the captures"};
static const flag FLAG_KERNEL = {
    .name = "kernel",
    .value = "NAME",
    .repeatable = true,
    .help = "take this kernel (default: those that take most of the time)"};
static const flag FLAG_LAUNCH = {
    .name = "launch", .value = "N", .help = "take each kernel's Nth launch, counted from 1"};
static const flag FLAG_SOURCE = {.name = "source",
                                 .value = "PATH",
                                 .repeatable = true,
                                 .help = "a file or folder with the program's source"};

static void add_axes(text *out, const cJSON *axes) {
    int count = cJSON_GetArraySize(axes);
    while (count > 1 && cJSON_GetArrayItem(axes, count - 1)->valuedouble == 1)
        count--;
    for (int i = 0; i < count; i++)
        text_printf(out, "%s%.0f", i ? "x" : "", cJSON_GetArrayItem(axes, i)->valuedouble);
}

static void add_shapes(text *out, const cJSON *shapes) {
    const cJSON *shape, *usual = shapes->child;
    cJSON_ArrayForEach(shape, shapes) {
        if (cJSON_IsArray(json_get(shape, "threads")) &&
            reply_number(shape, "launches") >= reply_number(usual, "launches"))
            usual = shape;
    }
    add_axes(out, json_get(usual, "threads"));
    text_add(out, cJSON_IsNull(json_get(usual, "block")) ? "\tthe driver's" : "\t");
    add_axes(out, json_get(usual, "block"));
    text_add(out, cJSON_GetArraySize(shapes) > 1 ? ", and other shapes" : "");
}

static void print_times(const cJSON *kernels) {
    enum { MOST_ROWS = 15, MOST_LENGTH = 60 };
    const cJSON *kernel;
    double total = 0;
    cJSON_ArrayForEach(kernel, kernels) {
        total += reply_number(kernel, "total_ms");
    }
    table rows = {0};
    table_row(&rows, "kernel\ttime (ms)\tshare\tlaunches\tthreads\tblock");
    cJSON_ArrayForEach(kernel, kernels) {
        if (rows.row_count > MOST_ROWS) {
            table_row(&rows, "and %d more", cJSON_GetArraySize(kernels) - MOST_ROWS);
            break;
        }
        const char *name = json_string(kernel, "name", "");
        double ms = reply_number(kernel, "total_ms");
        text shapes = {0};
        add_shapes(&shapes, json_get(kernel, "shapes"));
        table_row(&rows, "%.*s%s\t%s\t%.0f%%\t%.0f\t%s", MOST_LENGTH, name,
                  strlen(name) > MOST_LENGTH ? "..." : "", figure_text(ms > 0 ? ms : NAN).string,
                  total > 0 ? 100 * ms / total : 0, reply_number(kernel, "launches"),
                  text_string(&shapes));
        text_free(&shapes);
    }
    table_print(&rows, "lrrrll", stderr);
}

static void print_captures(const cJSON *kernels) {
    const cJSON *kernel, *note;
    cJSON_ArrayForEach(kernel, kernels) {
        const char *name = json_string(kernel, "name", ""),
                   *space = json_string(kernel, "space", NULL);
        if (space)
            say("captured %.200s as %s", name, space);
        cJSON_ArrayForEach(note, json_get(kernel, "notes")) {
            if (space)
                say("  %s", note->valuestring);
            else
                say("cannot capture %.200s: %s", name, note->valuestring);
        }
    }
}

/* As the program did, so that a script sees no difference. */
static _Noreturn void end_like_program(cJSON *reply) {
    double status = reply_number(reply, "exit_status"), ending = reply_number(reply, "signal");
    cJSON_Delete(reply);
    if (isnan(ending))
        exit((int)status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal((int)ending, SIG_DFL);
    raise((int)ending);
    exit(128 + (int)ending);
}

static const char **list_values(arena *memory, const args *given, const flag *which,
                                size_t *count) {
    const char **values = must(arena_array(memory, given->flag_count + 1, sizeof *values));
    while ((values[*count] = args_nth(given, which, *count)))
        ++*count;
    return values;
}

static bool run_capture(const args *given, kerf_error *err) {
    int64_t launch = 0;
    if (!args_integer(given, &FLAG_LAUNCH, 1, INT64_MAX, &launch, err))
        return false;
    arena memory = {0};
    kerf_capture_options options = {.command = (const char *const *)given->operands,
                                    .folder = args_text(given, &FLAG_FOLDER),
                                    .launch = (uint64_t)launch,
                                    .listener = TERMINAL};
    options.kernels = list_values(&memory, given, &FLAG_KERNEL, &options.kernel_count);
    options.sources = list_values(&memory, given, &FLAG_SOURCE, &options.source_count);
    char *json;
    interrupt_catch();
    kerf_status status = kerf_capture(&options, &json, err);
    arena_free(&memory);
    cJSON *reply = json ? reply_parse(json, err) : NULL;
    if (!reply)
        return false;
    if (cJSON_IsNumber(json_get(reply, "signal")))
        say("%s was ended by a signal: %s", *given->operands,
            strsignal((int)reply_number(reply, "signal")));
    if (json_get(reply, "kernels")->child)
        print_times(json_get(reply, "kernels"));
    print_captures(json_get(reply, "kernels"));
    if (status != KERF_OK)
        say("%s", err->message);
    end_like_program(reply);
}

const command capture_command = {
    .name = "capture",
    .operands = "-o DIR -- PROGRAM [ARG...]",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Take kernels and their data out of a running program",
    .details =
        "Runs the program unchanged, lists its kernels by device time, and writes DIR/KERNEL.json, a\n"
        "space that `kerf tune` takes as it is. The program's output and exit status pass through.\n"
        "A capture holds the program's data, so only its owner can read it.",
    .examples = "kerf capture -o taken --source src -- ./simulation input.dat\n"
                "kerf capture -o taken --kernel advect --launch 100 -- python3 model.py",
    .flags = (const flag *const[]){&FLAG_FOLDER, &FLAG_KERNEL, &FLAG_LAUNCH, &FLAG_SOURCE, NULL},
    .run = run_capture,
};
