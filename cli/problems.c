#include "cli/problems.h"

#include "base/model.h"
#include "base/must.h"
#include "base/typed.h"
#include "cli/reply.h"

#include <stdio.h>
#include <string.h>

const flag FLAG_IMAGE = {
    .name = "image",
    .value = "FILE",
    .repeatable = true,
    .help = "its pixels, channels and size; with --size, cropped or mirrored to that"};
const flag FLAG_SUITE = {
    .name = "suite",
    .value = "NAME",
    .help = "one of the space's suites; for conv2d, a Darknet .cfg or ONNX file too"};
const flag FLAG_COMPILE_TIMEOUT = {
    .name = "compile-timeout", .value = "T", .help = "for one compile (default: 60s)"};
const flag FLAG_RUN_TIMEOUT = {
    .name = "run-timeout", .value = "T", .help = "for one run (default: 10s)"};
const flag FLAG_WARM_CACHE = {.name = "warm-cache",
                              .help = "do not empty the GPU's L2 cache before each timed run"};

const flag FLAG_RANGE = {.name = "range",
                         .value = "A..B",
                         .help = "a few configurations for every size, as in 64x64..7680x4320"};

static bool read_range(const char *typed, arena *memory, const kerf_size **out, kerf_error *err) {
    typed_size typed_ends[2];
    if (!range_parse(typed, typed_ends, err))
        return false;
    kerf_size *ends = must(arena_array(memory, 2, sizeof *ends));
    for (size_t i = 0; i < 2; i++)
        memcpy(ends[i].lengths, typed_ends[i].lengths, sizeof ends->lengths);
    *out = ends;
    return true;
}

static void append(problem_list *list, const kerf_problem *own) {
    list->items = must(arena_grow(&list->memory, list->items, list->count, sizeof *own));
    list->items[list->count++] = *own;
}

/* The suite, and then each size. */
static bool add_sizes(const args *given, kerf_problem own, problem_list *out, kerf_error *err) {
    own.suite = args_text(given, &FLAG_SUITE);
    if (own.suite || !args_has(given, &FLAG_SIZE))
        append(out, &own);
    own.suite = NULL;
    const char *typed;
    for (size_t i = 0; (typed = args_nth(given, &FLAG_SIZE, i)); i++) {
        kerf_size size;
        if (!size_read(typed, &size, err))
            return false;
        memcpy(own.request.size, size.lengths, sizeof size.lengths);
        append(out, &own);
    }
    return true;
}

static bool read_manifest(const args *given, const kerf_request *common, problem_list *out,
                          kerf_error *err) {
    const flag *const said_by_lines[] = {&FLAG_SIZE,  &FLAG_IMAGE, &FLAG_SUITE,
                                         &FLAG_RANGE, &FLAG_SET,   &FLAG_OBJECTIVE};
    for (size_t i = 0; i < COUNT_OF(said_by_lines); i++)
        if (args_has(given, said_by_lines[i]))
            return fail_input(err, "with --manifest, --%s belongs on its lines",
                              said_by_lines[i]->name);
    if (!manifest_read(given, &out->manifest, err))
        return false;
    out->items = out->manifest->problems;
    out->count = out->manifest->count;
    for (size_t i = 0; i < out->count; i++) {
        out->items[i].request.device = common->device;
        out->items[i].request.backend = common->backend;
    }
    return true;
}

void problems_free(problem_list *list) {
    kerf_manifest_free(list->manifest);
    arena_free(&list->memory);
}

bool problems_are_named(const args *given, kerf_error *err) {
    return given->operand_count || args_has(given, &FLAG_MANIFEST) ||
           fail_input(err, "%s needs a SPACE or --manifest; see kerf %s --help",
                      given->command->name, given->command->name);
}

bool problems_read(const args *given, bool both_objectives, problem_list *out, kerf_error *err) {
    *out = (problem_list){0};
    kerf_problem own = {.request = {.device = args_text(given, &FLAG_DEVICE),
                                    .backend = args_text(given, &FLAG_BACKEND)},
                        .both_objectives = both_objectives && !args_has(given, &FLAG_OBJECTIVE)};
    if (args_has(given, &FLAG_MANIFEST))
        return read_manifest(given, &own.request, out, err);
    int objective = KERF_KERNEL_TIME;
    if (!args_choice(given, &FLAG_OBJECTIVE, OBJECTIVE_NAMES, OBJECTIVE_COUNT, &objective, err) ||
        !settings_read_all(given, &FLAG_SET, &out->memory, &own.request.settings,
                           &own.request.setting_count, err))
        return false;
    const char *range = args_text(given, &FLAG_RANGE);
    if (range && !read_range(range, &out->memory, &own.range, err))
        return false;
    own.request.objective = (kerf_objective)objective;
    for (size_t i = 0; i < given->operand_count || i == 0; i++) {
        own.request.space = given->operand_count ? given->operands[i] : NULL;
        for (size_t j = 0; (own.image = args_nth(given, &FLAG_IMAGE, j)) || j == 0; j++)
            if (!add_sizes(given, own, out, err))
                return false;
    }
    return true;
}

bool problems_read_options(const args *given, kerf_tune_options *out, kerf_error *err) {
    *out = (kerf_tune_options){.db = args_text(given, &FLAG_DB),
                               .warm_cache = args_has(given, &FLAG_WARM_CACHE),
                               .listener = TERMINAL};
    return args_seconds(given, &FLAG_COMPILE_TIMEOUT, &out->compile_timeout, err) &&
           args_seconds(given, &FLAG_RUN_TIMEOUT, &out->run_timeout, err);
}

bool problems_print(const args *given, kerf_status status, char *json,
                    void (*print_text)(const cJSON *reply), kerf_error *err) {
    kerf_error later;
    bool printed = !json || reply_print(given, json, print_text, status == KERF_OK ? err : &later);
    fflush(stdout);
    return status == KERF_OK && printed;
}
