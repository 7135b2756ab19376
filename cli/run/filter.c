#include "cli/run/filter.h"

#include "base/model.h"

#include <stdio.h>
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
    const cJSON *optional = json_get(json_get(space, "definition"), "optional");
    f->own_type = json_get(optional, "TYPE");
    f->own_channels = json_get(optional, "CHANNELS");
    size_t inputs = 0, outputs = 0;
    for (const cJSON *b = json_get(space, "buffers")->child; b; b = b->next) {
        const char *role = json_string(b, "role", "");
        bool is_both = strcmp(role, "inout") == 0;
        bool is_input = is_both || strcmp(role, "in") == 0,
             is_output = is_both || strcmp(role, "out") == 0;
        f->input = is_input ? f->buffer_count : f->input;
        f->output = is_output ? f->buffer_count : f->output;
        inputs += is_input;
        outputs += is_output;
        f->buffer_count += is_input || is_output;
    }
    return (cJSON_IsObject(image) && inputs == 1 && outputs == 1) || fail_not_a_filter(f, err);
}

/* 1 or 3: the channels without alpha. */
static int colours_of(const kerf_image *picture) {
    return picture->channels < 3 ? 1 : 3;
}

const char *sample_type(const kerf_image *picture) {
    static const char *const names[] = {[1] = "u8", [2] = "u16", [4] = "f32"};
    return names[picture->sample_bytes];
}

static kerf_request request_for(filter *f, layout way) {
    kerf_request request = f->request;
    request.size[0] = f->shape.width;
    request.size[1] = f->shape.height;
    request.objective = way.objective;
    request.settings = f->params.items;
    request.setting_count = f->params.count;
    if (f->has_channels)
        f->params.items[request.setting_count++] =
            (kerf_setting){.name = "CHANNELS", .number = way.channels};
    if (way.type)
        f->params.items[request.setting_count++] = (kerf_setting){.name = "TYPE", .text = way.type};
    return request;
}

enum { REFUSED = KERF_MATCH_DEFAULT + 1 };

static int match_of(filter *f, layout way) {
    kerf_request request = request_for(f, way);
    kerf_answer *answer;
    bool found = kerf_lookup(f->db, &request, &answer, NULL) == KERF_OK;
    int match = found ? (int)kerf_answer_match(answer) : REFUSED;
    kerf_answer_free(answer);
    return match;
}

/* Host memory goes to host memory here, so an end-to-end winner is as good as its match. */
static int choose_objective(filter *f, layout *way) {
    way->objective = f->has_objective ? f->request.objective : KERF_KERNEL_TIME;
    int match = match_of(f, *way);
    layout piped = {way->type, way->channels, KERF_END_TO_END};
    int piped_match = f->has_objective ? REFUSED : match_of(f, piped);
    if (piped_match >= KERF_MATCH_DEFAULT || piped_match > match)
        return match;
    *way = piped;
    return piped_match;
}

/* The image as it is, as far as the space allows. */
static layout native_layout(const filter *f) {
    bool sets_type = f->own_type && !params_has(&f->params, "TYPE");
    return (layout){.type = sets_type ? sample_type(&f->shape) : NULL,
                    .channels = f->has_channels ? colours_of(&f->shape) : 1};
}

/* What a plain `kerf tune` tunes, unless that would lose depth. */
static layout plain_layout(const filter *f, layout native) {
    layout plain = native;
    const char *own_type = cJSON_GetStringValue(f->own_type);
    if (native.type && own_type && strcmp(own_type, "f32") == 0)
        plain.type = own_type;
    if (f->own_channels && f->own_channels->valueint == 1)
        plain.channels = 1;
    return plain;
}

static void write_remark(filter *f, layout native, bool is_native_tuned) {
    const kerf_answer *answer = kerf_plan_answer(f->plan);
    text remark = {0};
    text_printf(&remark, "%s (%s): %s", kerf_answer_device(answer), kerf_answer_backend(answer),
                kerf_answer_reason(answer));
    const char *own_type = cJSON_GetStringValue(f->own_type);
    bool other_type = native.type && own_type && strcmp(native.type, own_type) != 0;
    bool other_channels = f->own_channels && f->own_channels->valueint != native.channels;
    if (!is_native_tuned && (other_type || other_channels))
        text_printf(
            &remark, "\n  To tune for images of this kind, add --set TYPE=%s --set CHANNELS=%d",
            native.type ? native.type : kerf_plan_buffer_type(f->plan, f->input), native.channels);
    const char *type = kerf_plan_buffer_type(f->plan, f->input);
    bool keeps_depth = f->shape.sample_bytes == 1 || strcmp(type, sample_type(&f->shape)) == 0 ||
                       strcmp(type, "f32") == 0 || strcmp(type, "f64") == 0;
    if (!keeps_depth)
        text_printf(&remark, "\n  %s takes %s samples, so the image's %s ones lose precision",
                    f->name, type, sample_type(&f->shape));
    snprintf(f->remark.string, sizeof f->remark.string, "%s", text_string(&remark));
    text_free(&remark);
}

bool filter_prepare(filter *f, const kerf_image *picture, kerf_error *err) {
    if (f->plan && f->shape.width == picture->width && f->shape.height == picture->height &&
        colours_of(&f->shape) == colours_of(picture) &&
        f->shape.sample_bytes == picture->sample_bytes)
        return true;
    f->shape = *picture;
    layout native = native_layout(f), plain = plain_layout(f, native);
    int native_match = choose_objective(f, &native), plain_match = choose_objective(f, &plain);
    f->layout = plain_match < native_match ? plain : native;
    kerf_request request = request_for(f, f->layout);
    kerf_plan_destroy(f->plan);
    if (kerf_plan_create(f->db, &request, &f->plan, err) != KERF_OK)
        return false;
    write_remark(f, native, native_match < KERF_MATCH_DEFAULT);
    return true;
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

static bool find_samples(filter *f, size_t index, int first_channel, kerf_image_buffer *out,
                         kerf_error *err) {
    *out = (kerf_image_buffer){.first_channel = first_channel,
                               .channel_count = f->layout.channels,
                               .type = kerf_plan_buffer_type(f->plan, index),
                               .bytes = kerf_plan_buffer_bytes(f->plan, index)};
    return kerf_plan_host_buffer(f->plan, index, &out->elements, err) == KERF_OK;
}

static bool filter_channels(filter *f, kerf_image *picture, int first_channel, kerf_error *err) {
    kerf_image_buffer input, output;
    if (!find_samples(f, f->input, first_channel, &input, err) ||
        !find_samples(f, f->output, first_channel, &output, err))
        return false;
    void *buffers[2] = {0};
    buffers[f->input] = input.elements;
    buffers[f->output] = output.elements;
    if (kerf_image_pack(picture, &input, err) != KERF_OK)
        return fail_not_a_filter(f, err);
    return kerf_plan_run_host(f->plan, buffers, f->buffer_count, err) == KERF_OK &&
           (kerf_image_unpack(&output, picture, err) == KERF_OK || fail_not_a_filter(f, err));
}

bool filter_apply(filter *f, kerf_image *picture, kerf_error *err) {
    bool ok = true;
    for (int first = 0; ok && first < colours_of(picture); first += f->layout.channels)
        ok = filter_channels(f, picture, first, err);
    return ok;
}

void filter_close(filter *f) {
    kerf_plan_destroy(f->plan);
    kerf_close(f->db);
    params_free(&f->params);
}
