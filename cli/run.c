/* kerf run */
#include "base/clock.h"
#include "base/model.h"
#include "base/must.h"
#include "cli/args.h"
#include "cli/interrupt.h"
#include "cli/reply.h"
#include "cli/run/filter.h"
#include "cli/run/jobs.h"
#include "cli/table.h"

#include <string.h>

static const flag FLAG_PARAMS = {
    .name = "params", .value = "FILE", .help = "settings, as lines such as \"radius = 5\""};

typedef struct session {
    filter filter;
    job_list jobs;
    bool wants_json;
    text json; /* the objects of the images so far */
    size_t written, skipped;
    kerf_error last_reason; /* only its message */
} session;

static void report(session *s, const job *files, const kerf_image *picture, double ms) {
    const kerf_answer *answer = kerf_plan_answer(s->filter.plan);
    const char *reason = kerf_answer_reason(answer);
    if (strcmp(reason, s->last_reason.message) != 0)
        say("%s (%s): %s", kerf_answer_device(answer), kerf_answer_backend(answer), reason);
    error_set(&s->last_reason, KERF_OK, "%s", reason);
    if (!s->wants_json) {
        printf("%s: %dx%d, filtered in %s ms\n", files->output, picture->width, picture->height,
               figure_text(ms).string);
        fflush(stdout);
        return;
    }
    text_add(&s->json, s->written ? ",{\"input\":" : "{\"input\":");
    text_json_string(&s->json, files->input);
    text_add(&s->json, ",\"output\":");
    text_json_string(&s->json, files->output);
    text_printf(&s->json,
                ",\"width\":%d,\"height\":%d,\"channels\":%d,\"match\":\"%s\",\"objective\":\"%s\","
                "\"time_ms\":%.4f}",
                picture->width, picture->height, picture->channels,
                MATCH_NAMES[kerf_answer_match(answer)], OBJECTIVE_NAMES[s->filter.objective], ms);
}

/* Whether the plan was refused for this image's shape. If so, the error then names the file. */
static bool blame_image(const session *s, const job *files, kerf_error *err) {
    bool is_at_fault = err->code == KERF_BAD_INPUT && filter_takes_settings(&s->filter);
    if (is_at_fault)
        error_prefix(err, "%s", files->input);
    return is_at_fault;
}

static bool filter_file(session *s, const job *files, kerf_image *picture, kerf_error *err) {
    /* So that this file is finished. Only now, since an OpenCL driver sets its own handlers. */
    interrupt_catch();
    double start = clock_now();
    if (!filter_apply(&s->filter, picture, err))
        return false;
    double ms = 1e3 * (clock_now() - start);
    if (!jobs_prepare_output(&s->jobs, files->output, err) ||
        kerf_image_write(files->output, picture, err) != KERF_OK)
        return false;
    report(s, files, picture, ms);
    s->written++;
    return true;
}

/* In a folder, a bad image costs only itself. Any other failure would recur, and ends the run. */
static bool filter_files(session *s, kerf_error *err) {
    const job_list *jobs = &s->jobs;
    bool ok = true;
    for (const job *files = jobs->items; ok && files < jobs->items + jobs->count; files++) {
        if (interrupt_was_requested())
            break;
        kerf_image picture;
        bool was_read = kerf_image_read(files->input, &picture, err) == KERF_OK &&
                        kerf_image_check_name(files->output, picture.channels, err) == KERF_OK;
        if (was_read && filter_prepare(&s->filter, &picture, err)) {
            ok = filter_file(s, files, &picture, err);
        } else if ((ok = (!was_read || blame_image(s, files, err)) && jobs->is_folder)) {
            say("%s", err->message);
            s->skipped++;
        }
        kerf_image_free(&picture);
    }
    must_succeed(!s->json.failed);
    if (ok && s->wants_json)
        printf("{\"images\":[%s],\"skipped\":%zu}\n", text_string(&s->json), s->skipped);
    return ok && (s->skipped == 0 || fail_input(err, "skipped %zu of %zu images, as said above",
                                                s->skipped, jobs->count));
}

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

static bool run_run(const args *given, kerf_error *err) {
    session s = {
        .filter = {.request = {.space = given->operands[0],
                               .device = args_text(given, &FLAG_DEVICE),
                               .backend = args_text(given, &FLAG_BACKEND)},
                   .has_objective = args_has(given, &FLAG_OBJECTIVE)},
        .wants_json = args_has(given, &FLAG_JSON),
    };
    cJSON *space = NULL;
    bool ok = read_space(given, &s.filter, &space, err) &&
              jobs_list(given->operands[1], given->operands[2], &s.jobs, err) &&
              spare_other_inputs(given, space, &s.jobs, err) &&
              kerf_open(args_text(given, &FLAG_DB), &s.filter.db, err) == KERF_OK &&
              filter_files(&s, err);
    filter_close(&s.filter);
    text_free(&s.json);
    jobs_free(&s.jobs);
    cJSON_Delete(space);
    return ok;
}

const command run_command = {
    .name = "run",
    .operands = "SPACE IN OUT",
    .min_operands = 3,
    .max_operands = 3,
    .summary = "Filter an image, or a folder of them, with the best configuration",
    .details =
        "Reads and writes PNG, JPEG, BMP, PNM and raw images; OUT's extension picks the format.\n"
        "Alpha is kept. A folder's images keep their names. No input is ever overwritten.\n"
        "Without a stored result, the default configuration runs.",
    .examples = "kerf run gaussian photo.jpg soft.png --set radius=4\n"
                "kerf run bilateral frames/ smooth/ --params params.txt",
    .flags = (const flag *const[]){&FLAG_PARAMS, &FLAG_SET, &FLAG_DEVICE, &FLAG_BACKEND,
                                   &FLAG_OBJECTIVE, &FLAG_DB, &FLAG_JSON, NULL},
    .run = run_run,
};
