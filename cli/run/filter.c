#include "cli/run/filter.h"

#include "base/model.h"

#include <string.h>

static bool fail_not_a_filter(const filter *f, kerf_error *err) {
    return fail_input(err,
                      "%s is not an image filter, as gaussian and bilateral are: that needs the "
                      "sizes width and height, and one input and one output of the shape "
                      "[height, width] or [height, width, CHANNELS]",
                      f->name);
}

bool filter_read_space(filter *f, const cJSON *space, kerf_error *err) {
    const cJSON *image = json_get(space, "image");
    f->name = json_string(space, "name", "");
    f->has_channels = cJSON_IsTrue(json_get(image, "has_channels"));
    size_t inputs = 0, outputs = 0;
    for (const cJSON *b = json_get(space, "buffers")->child; b; b = b->next) {
        const char *role = json_string(b, "role", "");
        bool is_both = strcmp(role, "inout") == 0;
        bool is_input = is_both || strcmp(role, "in") == 0,
             is_output = is_both || strcmp(role, "out") == 0;
        port here = {f->port_count, json_string(b, "type", "")};
        f->input = is_input ? here : f->input;
        f->output = is_output ? here : f->output;
        inputs += is_input;
        outputs += is_output;
        f->port_count += is_input || is_output;
    }
    return (cJSON_IsObject(image) && inputs == 1 && outputs == 1) || fail_not_a_filter(f, err);
}

/* 1 or 3: the channels without alpha. */
static int colours_of(const kerf_image *picture) {
    return picture->channels < 3 ? 1 : 3;
}

/* Host memory goes to host memory here, so an end-to-end winner is as good as its match. */
static kerf_objective better_objective(kerf_db *db, kerf_request request) {
    kerf_match matches[OBJECTIVE_COUNT];
    for (int objective = 0; objective < OBJECTIVE_COUNT; objective++) {
        kerf_answer *answer;
        request.objective = objective;
        bool found = kerf_lookup(db, &request, &answer, NULL) == KERF_OK;
        matches[objective] = found ? kerf_answer_match(answer) : KERF_MATCH_DEFAULT;
        kerf_answer_free(answer);
    }
    bool is_better = matches[KERF_END_TO_END] != KERF_MATCH_DEFAULT &&
                     matches[KERF_END_TO_END] <= matches[KERF_KERNEL_TIME];
    return is_better ? KERF_END_TO_END : KERF_KERNEL_TIME;
}

bool filter_prepare(filter *f, const kerf_image *picture, kerf_error *err) {
    int width = picture->width, height = picture->height;
    int channels = f->has_channels ? colours_of(picture) : 1;
    if (f->plan && f->width == width && f->height == height && f->channels == channels)
        return true;
    kerf_request request = f->request;
    request.size[0] = f->width = width;
    request.size[1] = f->height = height;
    f->channels = channels;
    request.settings = f->params.items;
    request.setting_count = f->params.count;
    if (f->has_channels)
        f->params.items[request.setting_count++] =
            (kerf_setting){.name = "CHANNELS", .number = channels};
    if (!f->has_objective)
        request.objective = better_objective(f->db, request);
    f->objective = request.objective;

    /* The old plan goes last: it keeps the device's context alive, which is slow to make. */
    kerf_plan *old = f->plan;
    bool ok = kerf_plan_create(f->db, &request, &f->plan, err) == KERF_OK;
    kerf_plan_destroy(old);
    return ok;
}

bool filter_takes_settings(const filter *f) {
    kerf_request request = f->request;
    request.settings = f->params.items;
    request.setting_count = f->params.count;
    kerf_answer *answer;
    bool found = kerf_lookup(f->db, &request, &answer, NULL) == KERF_OK;
    kerf_answer_free(answer);
    return found;
}

static bool find_samples(filter *f, port which, int first_channel, kerf_image_buffer *out,
                         kerf_error *err) {
    *out = (kerf_image_buffer){.first_channel = first_channel,
                               .channel_count = f->channels,
                               .type = which.type,
                               .bytes = kerf_plan_buffer_bytes(f->plan, which.index)};
    return kerf_plan_host_buffer(f->plan, which.index, &out->elements, err) == KERF_OK;
}

static bool filter_channels(filter *f, kerf_image *picture, int first_channel, kerf_error *err) {
    kerf_image_buffer input, output;
    if (!find_samples(f, f->input, first_channel, &input, err) ||
        !find_samples(f, f->output, first_channel, &output, err))
        return false;
    void *buffers[2] = {0};
    buffers[f->input.index] = input.elements;
    buffers[f->output.index] = output.elements;
    if (kerf_image_pack(picture, &input, err) != KERF_OK)
        return fail_not_a_filter(f, err);
    return kerf_plan_run_host(f->plan, buffers, f->port_count, err) == KERF_OK &&
           (kerf_image_unpack(&output, picture, err) == KERF_OK || fail_not_a_filter(f, err));
}

bool filter_apply(filter *f, kerf_image *picture, kerf_error *err) {
    bool ok = true;
    for (int first = 0; ok && first < colours_of(picture); first += f->channels)
        ok = filter_channels(f, picture, first, err);
    return ok;
}

void filter_close(filter *f) {
    kerf_plan_destroy(f->plan);
    kerf_close(f->db);
    params_free(&f->params);
}
