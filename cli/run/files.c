#include "cli/run/files.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/model.h"
#include "base/must.h"
#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/run/relay.h"
#include "cli/status_line.h"

#include <stdio.h>
#include <string.h>

enum { BAR_WIDTH = 24 };

typedef struct batch {
    filter *filter;
    const job_list *jobs;
    bool wants_json;
    text json; /* the objects of the images so far */
    size_t written, skipped;
    double start;
    map remarks_said; /* by their hashes */
} batch;

/* An image on its way through the stages. */
typedef struct passage {
    kerf_image picture;
    const char *format; /* of the output; NULL: by its name */
    kerf_image_loss loss;
    bool is_skipped;
    kerf_error refusal;
    filter_remark remark;
    kerf_match match;
    kerf_objective objective;
    double ms;
} passage;

static relay_outcome skip(const batch *all, passage *own, const kerf_error *err) {
    own->is_skipped = true;
    own->refusal = *err;
    return all->jobs->is_folder ? RELAY_GO_ON : RELAY_FAILED;
}

/* An output that takes the input's name keeps its format too, unless the name's would do. */
static bool choose_format(const job *files, passage *own, kerf_error *err) {
    own->format = NULL;
    bool fits = kerf_image_fit(files->output, NULL, &own->picture, &own->loss, err) == KERF_OK;
    if (!files->keeps_name || (fits && !own->loss.depth && !own->loss.profile))
        return fits;
    own->format = kerf_image_format(files->input);
    return kerf_image_fit(files->output, own->format, &own->picture, &own->loss, err) == KERF_OK;
}

static relay_outcome read_image(void *context, void *state, size_t index, kerf_error *err) {
    const batch *all = context;
    passage *own = state;
    if (index >= all->jobs->count)
        return RELAY_NO_MORE;
    const job *files = &all->jobs->items[index];
    kerf_image_free(&own->picture);
    own->is_skipped = false;
    bool ok = kerf_image_read(files->input, &own->picture, err) == KERF_OK &&
              choose_format(files, own, err);
    return ok ? RELAY_GO_ON : skip(all, own, err);
}

static relay_outcome filter_image(void *context, void *state, size_t index, kerf_error *err) {
    const batch *all = context;
    passage *own = state;
    filter *f = all->filter;
    if (interrupt_was_requested())
        return RELAY_NO_MORE;
    if (own->is_skipped)
        return RELAY_GO_ON;
    if (!filter_prepare(f, &own->picture, err)) {
        if (err->code != KERF_BAD_INPUT || !filter_takes_settings(f))
            return RELAY_FAILED;
        error_prefix(err, "%s", all->jobs->items[index].input);
        return skip(all, own, err);
    }
    /* So that this file is finished. Only now, since an OpenCL driver sets its own handlers. */
    interrupt_catch();
    own->remark = f->remark;
    own->match = kerf_answer_match(kerf_plan_answer(f->plan));
    own->objective = f->layout.objective;
    double start = clock_now();
    bool ok = filter_apply(f, &own->picture, err);
    own->ms = 1e3 * (clock_now() - start);
    return ok ? RELAY_GO_ON : RELAY_FAILED;
}

static relay_outcome write_image(void *context, void *state, size_t index, kerf_error *err) {
    const batch *all = context;
    const passage *own = state;
    const char *output = all->jobs->items[index].output;
    bool ok =
        own->is_skipped || (jobs_prepare_output(all->jobs, output, err) &&
                            kerf_image_write(output, own->format, &own->picture, err) == KERF_OK);
    return ok ? RELAY_GO_ON : RELAY_FAILED;
}

static void add_json(text *out, const job *files, const passage *own) {
    const kerf_image *picture = &own->picture;
    text_add(out, out->length ? ",{\"input\":" : "{\"input\":");
    text_json_string(out, files->input);
    text_add(out, ",\"output\":");
    text_json_string(out, files->output);
    text_printf(out,
                ",\"width\":%d,\"height\":%d,\"channels\":%d,\"type\":\"%s\",\"match\":\"%s\","
                "\"objective\":\"%s\",\"time_ms\":%.4f}",
                picture->width, picture->height, picture->channels, sample_type(picture),
                MATCH_NAMES[own->match], OBJECTIVE_NAMES[own->objective], own->ms);
}

static void report_written(batch *all, const job *files, const passage *own) {
    uint64_t remark = hash_string(0, own->remark.string);
    if (!map_get(&all->remarks_said, remark)) {
        say("%s", own->remark.string);
        must_succeed(map_put(&all->remarks_said, remark, all));
    }
    if (own->loss.depth)
        say("%s: its format cannot hold %s samples, so they were rounded; .tif keeps them",
            files->output, sample_type(&own->picture));
    if (own->loss.profile)
        say("%s: its format cannot hold the colour profile; .png, .jpg and .tif do", files->output);
    if (all->wants_json)
        add_json(&all->json, files, own);
    else
        printf("%s: %dx%d, filtered in %s ms\n", files->output, own->picture.width,
               own->picture.height, figure_text(own->ms).string);
    fflush(stdout);
    all->written++;
}

static void show_bar(const batch *all, size_t done) {
    size_t count = all->jobs->count;
    char bar[BAR_WIDTH + 1] = {0};
    for (size_t i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < BAR_WIDTH * done / count ? '#' : '-';
    double left = (clock_now() - all->start) / (double)done * (double)(count - done);
    status_line_show("[%s] %zu of %zu images, %.0f s left", bar, done, count, left);
}

static relay_outcome report_image(void *context, void *state, size_t index, kerf_error *err) {
    (void)err;
    batch *all = context;
    const passage *own = state;
    status_line_clear();
    if (own->is_skipped)
        say("%s", own->refusal.message);
    else
        report_written(all, &all->jobs->items[index], own);
    all->skipped += own->is_skipped;
    if (all->jobs->is_folder)
        show_bar(all, index + 1);
    return RELAY_GO_ON;
}

bool filter_files(filter *f, const job_list *jobs, bool wants_json, kerf_error *err) {
    batch all = {.filter = f, .jobs = jobs, .wants_json = wants_json, .start = clock_now()};
    passage passages[RELAY_MAX_THREADS] = {0};
    const relay stages = {.context = &all,
                          .stages = {{read_image, false},
                                     {filter_image, true},
                                     {write_image, false},
                                     {report_image, true}},
                          .states = passages,
                          .state_bytes = sizeof *passages,
                          .threads =
                              jobs->count < RELAY_MAX_THREADS ? jobs->count : RELAY_MAX_THREADS};
    bool ok = relay_run(&stages, err);
    status_line_clear();
    for (size_t i = 0; i < RELAY_MAX_THREADS; i++)
        kerf_image_free(&passages[i].picture);
    map_free(&all.remarks_said);
    if (jobs->other_count > 0)
        say("left out %zu file%s in no format that kerf reads, such as %s", jobs->other_count,
            plural(jobs->other_count), jobs->first_other);
    must_succeed(!all.json.failed);
    if (ok && wants_json)
        printf("{\"images\":[%s],\"skipped\":%zu}\n", text_string(&all.json), all.skipped);
    text_free(&all.json);
    return ok && (all.skipped == 0 || fail_input(err, "skipped %zu of %zu images, as said above",
                                                 all.skipped, jobs->count));
}
