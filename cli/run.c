/* kerf run */
#include "base/model.h"
#include "cli/args.h"
#include "cli/reply.h"
#include "cli/run/files.h"
#include "cli/run/frames.h"

#include <string.h>

static const flag FLAG_PARAMS = {
    .name = "params", .value = "FILE", .help = "settings, as lines such as \"radius = 5\""};
static const flag FLAG_FRAME_SIZE = {.name = "size", .value = "WxH", .help = "of raw frames"};
static const flag FLAG_PIXEL_FORMAT = {
    .name = "pixel-format",
    .value = "NAME",
    .help = "of raw frames, as ffmpeg's -pix_fmt: rgb24, gray, rgba, rgb48le..."};

static bool read_settings(const args *given, params *out, kerf_error *err) {
    const char *path = args_text(given, &FLAG_PARAMS), *assignment;
    bool ok = !path || params_read(out, path, err);
    if (ok && path && out->count == 0)
        say("%s sets nothing", path);
    for (size_t i = 0; ok && (assignment = args_nth(given, &FLAG_SET, i)); i++)
        ok = params_add(out, assignment, err);
    return ok;
}

static bool read_space(const args *given, filter *f, cJSON **space, kerf_error *err) {
    int objective = KERF_KERNEL_TIME;
    if (!args_choice(given, &FLAG_OBJECTIVE, OBJECTIVE_NAMES, OBJECTIVE_COUNT, &objective, err))
        return false;
    f->request.objective = objective;
    kerf_describe_options asked = {.db = args_text(given, &FLAG_DB),
                                   .request = {.space = f->request.space, .objective = objective}};
    char *json;
    if (kerf_describe(&asked, &json, err) != KERF_OK)
        return false;
    *space = reply_parse(json, err);
    if (!*space || !filter_read_space(f, *space, err))
        return false;
    params_start(&f->params, &asked, *space);
    return read_settings(given, &f->params, err);
}

static bool spare_other_inputs(const args *given, const cJSON *space, const job_list *jobs,
                               kerf_error *err) {
    for (const cJSON *file = json_get(space, "files")->child; file; file = file->next)
        if (!jobs_spare(jobs, file->valuestring, err))
            return false;
    const char *params_path = args_text(given, &FLAG_PARAMS);
    return !params_path || jobs_spare(jobs, params_path, err);
}

static bool run_on_files(const args *given, filter *f, const cJSON *space, kerf_error *err) {
    if (args_has(given, &FLAG_FRAME_SIZE) || args_has(given, &FLAG_PIXEL_FORMAT))
        return fail_input(
            err, "--size and --pixel-format are for raw frames, where IN and OUT are both -");
    job_list jobs;
    bool ok = jobs_list(given->operands[1], given->operands[2], &jobs, err) &&
              spare_other_inputs(given, space, &jobs, err) &&
              filter_files(f, &jobs, args_has(given, &FLAG_JSON), err);
    jobs_free(&jobs);
    return ok;
}

static bool run_on_frames(const args *given, filter *f, kerf_error *err) {
    if (strcmp(given->operands[1], given->operands[2]) != 0)
        return fail_input(err,
                          "for raw frames, IN and OUT are both -; redirect a file with < or >");
    if (args_has(given, &FLAG_JSON))
        return fail_input(err, "--json cannot share standard output with the frames");
    return filter_frames(f, args_text(given, &FLAG_FRAME_SIZE),
                         args_text(given, &FLAG_PIXEL_FORMAT), err);
}

static bool run_run(const args *given, kerf_error *err) {
    filter f = {.request = {.space = given->operands[0],
                            .device = args_text(given, &FLAG_DEVICE),
                            .backend = args_text(given, &FLAG_BACKEND)},
                .has_objective = args_has(given, &FLAG_OBJECTIVE)};
    bool is_stream = strcmp(given->operands[1], "-") == 0 || strcmp(given->operands[2], "-") == 0;
    cJSON *space = NULL;
    bool ok = read_space(given, &f, &space, err) &&
              kerf_open(args_text(given, &FLAG_DB), &f.db, err) == KERF_OK &&
              (is_stream ? run_on_frames(given, &f, err) : run_on_files(given, &f, space, err));
    filter_close(&f);
    cJSON_Delete(space);
    return ok;
}

const command run_command = {
    .name = "run",
    .operands = "SPACE IN OUT",
    .min_operands = 3,
    .max_operands = 3,
    .summary = "Filter an image, a folder of them or a video, with the best configuration",
    .details =
        "Reads and writes PNG, JPEG, TIFF, BMP, PNM and raw images; OUT's extension picks the format.\n"
        "Depth, alpha and the colour profile are kept. A folder's images keep their names.\n"
        "No input is ever overwritten. Without a stored result, the default configuration runs.\n"
        "With - for IN and OUT, raw frames go from standard input to standard output.",
    .examples = "kerf run gaussian photo.jpg soft.png --set radius=4\n"
                "kerf run bilateral frames/ smooth/ --params params.txt\n"
                "kerf run gaussian - - --size 1920x1080 --pixel-format rgb24 < in.rgb > out.rgb",
    .flags = (const flag *const[]){&FLAG_PARAMS, &FLAG_SET, &FLAG_FRAME_SIZE, &FLAG_PIXEL_FORMAT,
                                   &FLAG_DEVICE, &FLAG_BACKEND, &FLAG_OBJECTIVE, &FLAG_DB,
                                   &FLAG_JSON, NULL},
    .run = run_run,
};
