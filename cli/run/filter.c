#include "cli/run/filter.h"

#include "tuner/images/picture.h"

#include <string.h>

/* The buffers that a plan takes: an input and an output, or one that is both. */
typedef struct ports {
    size_t count, input, output;
    element_type input_type, output_type;
} ports;

static bool find_ports(const space *s, ports *out) {
    size_t inputs = 0, outputs = 0;
    *out = (ports){0};
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        if (buffer_is_input(b))
            inputs++, out->input = out->count, out->input_type = b->type;
        if (buffer_is_output(b))
            outputs++, out->output = out->count, out->output_type = b->type;
        out->count += buffer_is_external(b);
    }
    return inputs == 1 && outputs == 1;
}

static bool fail_not_a_filter(const space *s, kerf_error *err) {
    return fail_input(err,
                      "%s is not an image filter, as gaussian and bilateral are: that needs the "
                      "sizes width and height, and one input and one output of the shape "
                      "[height, width] or [height, width, CHANNELS]",
                      s->name);
}

bool filter_check_space(const space *s, kerf_error *err) {
    ports found;
    size_t index;
    return (picture_find_buffer(s, &index, err) && find_ports(s, &found)) ||
           fail_not_a_filter(s, err);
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

bool filter_prepare(filter *f, const image *picture, kerf_error *err) {
    int width = picture->width, height = picture->height;
    int channels = picture_has_channels(f->space) ? image_colours(picture) : 1;
    if (f->plan && f->width == width && f->height == height && f->channels == channels)
        return true;
    kerf_setting all[COUNT_OF(f->params->items) + 1];
    kerf_request request = f->request;
    request.size[0] = f->width = width;
    request.size[1] = f->height = height;
    f->channels = channels;
    request.settings = memcpy(all, f->params->items, sizeof f->params->items);
    request.setting_count = f->params->count;
    if (picture_has_channels(f->space))
        all[request.setting_count++] = (kerf_setting){.name = "CHANNELS", .number = channels};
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
    request.settings = f->params->items;
    request.setting_count = f->params->count;
    kerf_answer *answer;
    bool found = kerf_lookup(f->db, &request, &answer, NULL) == KERF_OK;
    kerf_answer_free(answer);
    return found;
}

static bool filter_channels(filter *f, channel_range channels, kerf_error *err) {
    ports p;
    void *buffers[2] = {0};
    size_t samples = (size_t)f->width * (size_t)f->height * (size_t)f->channels;
    if (!find_ports(f->space, &p) ||
        kerf_plan_buffer_bytes(f->plan, p.input) != samples * type_bytes(p.input_type) ||
        kerf_plan_buffer_bytes(f->plan, p.output) != samples * type_bytes(p.output_type))
        return fail_not_a_filter(f->space, err);
    if (kerf_plan_host_buffer(f->plan, p.input, &buffers[p.input], err) != KERF_OK ||
        kerf_plan_host_buffer(f->plan, p.output, &buffers[p.output], err) != KERF_OK)
        return false;
    picture_pack(channels, p.input_type, buffers[p.input]);
    if (kerf_plan_run_host(f->plan, buffers, p.count, err) != KERF_OK)
        return false;
    picture_unpack(buffers[p.output], p.output_type, channels);
    return true;
}

bool filter_apply(filter *f, image *picture, kerf_error *err) {
    bool ok = true;
    for (int first = 0; ok && first < image_colours(picture); first += f->channels)
        ok = filter_channels(f, (channel_range){picture, first, f->channels}, err);
    return ok;
}

void filter_close(filter *f) {
    kerf_plan_destroy(f->plan);
    f->plan = NULL;
}
