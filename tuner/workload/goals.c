/* From one problem as it was asked for, to the goals that it stands for. */
#include "tuner/executor/earlier.h"
#include "tuner/formats/options.h"
#include "tuner/images/picture.h"
#include "tuner/networks/network.h"
#include "tuner/tune_api/listener.h"
#include "tuner/workload/settle.h"
#include "tuner/workload/workload.h"

#include <math.h>
#include <string.h>

static const char *make_label(goal_maker *maker, const problem *p, const char *name) {
    text label = {0};
    text_printf(&label, p->space->sizes.count ? "%s " : "%s", p->space->name);
    problem_describe(p, &label);
    if (*name)
        text_printf(&label, " (%s)", name);
    if (p->space->objective == KERF_END_TO_END)
        text_add(&label, " end-to-end");
    if (maker->work->group_count > 1)
        text_printf(&label, " on %s", device_id(maker->group->devices[0]).string);
    return text_finish(&label, &maker->work->memory);
}

static size_t count_lengths(const kerf_request *request) {
    size_t count = KERF_MAX_SIZES;
    while (count && request->size[count - 1] == 0)
        count--;
    return count;
}

static bool apply_settings(const goal_maker *maker, problem *p, kerf_error *err) {
    const kerf_request *request = &maker->asked->request;
    for (size_t i = 0; i < request->setting_count; i++) {
        const kerf_setting *own = &request->settings[i];
        if (maker->is_network && word_is_among(own->name, "width height")) /* of its input */
            continue;
        if (!settle_setting(own, p, err))
            return false;
    }
    return true;
}

static bool is_repeat(const device_group *group, const goal *g, data_source source) {
    for (size_t i = 0; i < group->goal_count; i++) {
        const goal *other = &group->goals[i];
        const kerf_problem *theirs = group->sources[i].asked;
        if (other->problem.space == g->problem.space &&
            group->sources[i].picture == source.picture && theirs->inputs == source.asked->inputs &&
            memcmp(other->problem.pins, g->problem.pins, sizeof g->problem.pins) == 0 &&
            strcmp(other->label, g->label) == 0)
            return true;
    }
    return false;
}

static bool append_goal(goal_maker *maker, const goal *g, data_source source, kerf_error *err) {
    device_group *group = maker->group;
    arena *memory = &maker->work->memory;
    goal *goals = arena_grow(memory, group->goals, group->goal_count, sizeof *goals);
    data_source *sources = arena_grow(memory, group->sources, group->goal_count, sizeof *sources);
    if (!goals || !sources)
        return fail_memory(err);
    goals[group->goal_count] = *g;
    sources[group->goal_count++] = source;
    group->goals = goals;
    group->sources = sources;
    return true;
}

/* The last is kept back, in case it is the only one. */
static void skip(goal_maker *maker, const goal *g, const kerf_error *why) {
    if (maker->skipped.code != KERF_OK)
        listener_note(maker->work->listener, "skipping %s", maker->skipped.message);
    error_set(&maker->skipped, why->code, "%s: %s", g->label, why->message);
}

/* `entry` is a suite's, or is made of a stored problem, or is NULL. */
static bool add_goal(goal_maker *maker, const suite_entry *entry, kerf_error *err) {
    const kerf_request *request = &maker->asked->request;
    const device_info *device = maker->group->devices[0];
    data_source source = {maker->asked, maker->picture};
    goal g = {.name = entry ? entry->name : "",
              .weight = entry ? entry->weight : 1,
              .is_layer = maker->is_network};
    g.weight *= maker->asked->weight ? maker->asked->weight : 1;
    problem *p = &g.problem;
    size_t image_buffer;
    problem_init(p, maker->space, &device->model);
    if (source.picture && (!picture_find_buffer(p->space, &image_buffer, err) ||
                           !picture_apply(source.picture, p, err)))
        return false;
    for (size_t i = 0; entry && i < entry->settings.count; i++)
        if (!problem_set(p, entry->settings.items[i].name, entry->settings.items[i].value, err))
            return fail_at(err, "%s: suites", p->space->origin);
    if (!settle_size(request->size, p, err) || !apply_settings(maker, p, err))
        return false;
    if (!(g.label = make_label(maker, p, g.name)))
        return fail_memory(err);
    if (is_repeat(maker->group, &g, source))
        return true;
    if (problem_finish(p, err) && check_fit(device, p, err))
        return data_source_check(maker->asked, p, err) && append_goal(maker, &g, source, err);
    bool was_asked_for = !maker->is_network && !(entry && maker->unsized == UNSIZED_IS_EVER_STORED);
    if (err->code == KERF_BAD_INPUT && was_asked_for)
        return false;
    skip(maker, &g, err);
    return true;
}

typedef struct stored_finder {
    goal_maker *maker;
    size_t found;
    bool ok;
    kerf_error *err;
} stored_finder;

/* A setting picks among the stored problems. */
static bool meets_settings(const goal_maker *maker, const problem *stored) {
    problem set = *stored;
    kerf_error ignored;
    apply_settings(maker, &set, &ignored);
    for (size_t i = 0; i < stored->space->constants.count; i++)
        if (!value_equal(set.slots[SLOT_CONSTANTS + i], stored->slots[SLOT_CONSTANTS + i]))
            return false;
    return true;
}

static bool add_stored(void *context, const db_problem *stored) {
    stored_finder *f = context;
    goal_maker *maker = f->maker;
    const space *s = maker->space;
    bool is_wanted = maker->unsized == UNSIZED_IS_EVER_STORED
                         ? *stored->fingerprint != '\0'
                         : strcmp(stored->fingerprint, s->fingerprint.string) == 0;
    if (stored->device.backend != s->backend || stored->objective != s->objective || !is_wanted)
        return true;
    problem p;
    problem_init(&p, s, &stored->device);
    f->ok = problem_restore(&p, maker->stored, stored->size, &maker->work->memory, f->err) &&
            problem_restore(&p, maker->stored, stored->constants, &maker->work->memory, f->err);
    if (!f->ok || !meets_settings(maker, &p))
        return f->ok;
    named_value values[MAX_SIZES + MAX_CONSTANTS];
    suite_entry entry = {.name = "", .settings = {values, 0}, .weight = 1};
    for (size_t i = 0; i < s->sizes.count; i++)
        values[entry.settings.count++] =
            (named_value){s->sizes.items[i].name, p.slots[SLOT_SIZES + i], NULL};
    for (size_t i = 0; i < s->constants.count; i++)
        values[entry.settings.count++] =
            (named_value){s->constants.items[i].name, p.slots[SLOT_CONSTANTS + i], NULL};
    f->found++;
    return f->ok = add_goal(maker, &entry, f->err);
}

static bool read_input_length(const kerf_request *request, const char *name, double *out,
                              kerf_error *err) {
    for (const kerf_setting *own = request->settings;
         own < request->settings + request->setting_count; own++) {
        if (strcmp(own->name, name) != 0)
            continue;
        *out = own->text ? value_number(value_from_text(own->text)) : own->number;
        if (!(*out >= 1 && *out <= INT32_MAX && *out == floor(*out)))
            return fail_input(err, "`settings` %s: expected a whole number from 1 up", name);
    }
    return true;
}

static bool read_network(goal_maker *maker, const suite **out, kerf_error *err) {
    const kerf_problem *asked = maker->asked;
    if (named_values_find(&maker->space->constants, "KERNEL_SIZE") < 0)
        return fail_input(err, "a network's file is a `suite` for conv2d, and not for %s",
                          maker->space->name);
    if (count_lengths(&asked->request))
        return fail_input(
            err, "a network's layers have their own sizes; set its input's width and height");
    network read = {.memory = &maker->work->memory};
    if (!read_input_length(&asked->request, "width", &read.input_width, err) ||
        !read_input_length(&asked->request, "height", &read.input_height, err) ||
        !network_read(asked->suite, &read, err))
        return false;
    text described = {0};
    network_describe(&read, &described);
    if (maker->group == maker->work->groups)
        listener_note(maker->work->listener, "%s: %s", asked->suite, text_string(&described));
    text_free(&described);
    maker->is_network = true;
    *out = arena_copy(read.memory, &read.convolutions, sizeof **out);
    return *out || fail_memory(err);
}

static bool find_suite(goal_maker *maker, const suite **out, kerf_error *err) {
    const space *s = maker->space;
    const char *wanted = maker->asked->suite, *names[MAX_LIST_ITEMS];
    bool takes_usual = !maker->asked->request.space && !maker->picture &&
                       count_lengths(&maker->asked->request) == 0;
    *out = !wanted && takes_usual && s->suite_count ? s->suites : NULL;
    for (size_t i = 0; wanted && i < s->suite_count; i++)
        if (strcasecmp(wanted, names[i] = s->suites[i].name) == 0)
            *out = &s->suites[i];
    if (*out || !wanted)
        return true;
    if (strpbrk(wanted, "./") || file_exists(wanted))
        return read_network(maker, out, err);
    error_set(err, KERF_BAD_INPUT, "%s has no suite \"%s\"", s->name, wanted);
    error_suggest(err, wanted, names, s->suite_count);
    return false;
}

static bool add_picked_size(goal_maker *maker, const size_range *range, size_t index, problem p,
                            kerf_error *err) {
    named_value lengths[MAX_SIZES];
    if (!range_pick_size(range, index, &p))
        return true;
    for (size_t axis = 0; axis < p.space->sizes.count; axis++)
        lengths[axis] =
            (named_value){p.space->sizes.items[axis].name, p.slots[SLOT_SIZES + axis], NULL};
    return add_goal(maker, &(suite_entry){"", {lengths, p.space->sizes.count}, 1}, err);
}

/* The goals from `first` on serve the range, with more up to as many as a rule chooses among. Those
 * of a suite are aligned, so then only odd sizes are added. */
static bool add_range(goal_maker *maker, size_range range, problem p, size_t first,
                      kerf_error *err) {
    device_group *group = maker->group;
    bool only_odd = group->goal_count > first;
    for (size_t i = only_odd; i < MAX_RULE_CHOICES && group->goal_count < first + MAX_RULE_CHOICES;
         i += 1 + only_odd)
        if (!add_picked_size(maker, &range, i, p, err))
            return false;
    const size_range *kept = arena_copy(&maker->work->memory, &range, sizeof range);
    for (size_t i = first; i < group->goal_count; i++)
        group->goals[i].range = kept;
    return kept || fail_memory(err);
}

static bool add_asked_range(goal_maker *maker, kerf_error *err) {
    const kerf_problem *asked = maker->asked;
    const device_info *device = maker->group->devices[0];
    size_t first = maker->group->goal_count;
    size_range range;
    problem p;
    if (asked->suite || count_lengths(&asked->request) || asked->input_count ||
        asked->expected_count)
        return fail_input(err, "a `range` stands in place of a `size`, a `suite` and given arrays");
    problem_init(&p, maker->space, &device->model);
    for (size_t i = 0; i < asked->request.setting_count; i++)
        if (named_values_find(&maker->space->sizes, asked->request.settings[i].name) >= 0)
            return fail_input(err, "the `range` sets %s; to fix it, give both ends the same length",
                              asked->request.settings[i].name);
    if (!apply_settings(maker, &p, err) || !range_read(asked->range, device, p, &range, err) ||
        !add_range(maker, range, p, first, err))
        return false;
    return maker->group->goal_count > first ||
           fail_input(err, "`range`: %s allows none of the sizes that were tried in it",
                      p.space->name);
}

static bool add_usual_range(goal_maker *maker, size_t first, kerf_error *err) {
    const device_group *group = maker->group;
    size_range range;
    if (maker->asked->request.space || maker->stored || group->goal_count == first ||
        !range_is_usual(maker->space, &range))
        return true;
    const problem *largest = &group->goals[group->goal_count - 1].problem;
    for (size_t axis = 0; axis < maker->space->sizes.count; axis++)
        range.greatest[axis] = problem_size(largest, axis); /* the device may not hold them all */
    return add_range(maker, range, *largest, first, err);
}

bool goals_add(goal_maker *maker, kerf_error *err) {
    const kerf_problem *asked = maker->asked;
    size_t first = maker->group->goal_count;
    maker->is_network = false;
    if (asked->range && !maker->unsized)
        return add_asked_range(maker, err);
    if (maker->stored && !asked->suite && !maker->picture && !count_lengths(&asked->request)) {
        stored_finder f = {.maker = maker, .ok = true, .err = err};
        if (!db_each_problem(maker->stored, maker->space->name, add_stored, &f, err) || !f.ok)
            return false;
        if (f.found || maker->space->objective != asked->request.objective)
            return true;
    }
    const suite *chosen;
    if (!find_suite(maker, &chosen, err))
        return false;
    for (size_t i = 0; chosen && i < chosen->count; i++)
        if (!add_goal(maker, &chosen->entries[i], err))
            return false;
    return chosen ? add_usual_range(maker, first, err) : add_goal(maker, NULL, err);
}
