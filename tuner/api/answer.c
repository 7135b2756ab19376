#include "tuner/api/answer.h"

#include <math.h>
#include <string.h>

static bool add_value(arena *memory, value_list *list, const char *name, value v) {
    short_text digits;
    if (!(list->items = arena_grow(memory, list->items, list->count, sizeof *list->items)))
        return false;
    kerf_value *added = &list->items[list->count++];
    *added = (kerf_value){arena_string(memory, name), arena_string(memory, value_text(v, &digits)),
                          value_number(v)};
    return added->name && added->text;
}

static bool copy_values(kerf_answer *a, const choice *chosen) {
    const problem *p = &chosen->outline.problem;
    const space *s = p->space;
    bool ok = true;
    for (size_t i = 0; ok && i < s->constants.count; i++)
        ok = problem_omits_constant(p, i) ||
             add_value(&a->memory, &a->constants, s->constants.items[i].name,
                       p->slots[SLOT_CONSTANTS + i]);
    for (size_t i = 0; ok && i < s->parameter_count; i++)
        ok = add_value(&a->memory, &a->parameters, s->parameters[i].name,
                       p->slots[SLOT_PARAMETERS + i]);
    for (size_t i = 0; ok && i < s->sizes.count; i++)
        ok = add_value(&a->memory, &a->size, s->sizes.items[i].name, p->slots[SLOT_SIZES + i]);
    const tuned_problem *source = chosen->source;
    for (size_t i = 0; ok && source && i < s->sizes.count && !isnan(source->sizes[i]); i++)
        ok = add_value(&a->memory, &a->tuned_size, s->sizes.items[i].name,
                       value_from_number(source->sizes[i]));
    text defines = {0};
    for (size_t i = 0; ok && i < a->constants.count + a->parameters.count; i++) {
        const kerf_value *v = i < a->constants.count ? &a->constants.items[i]
                                                     : &a->parameters.items[i - a->constants.count];
        write_define(&defines, v->name, value_string(v->text));
    }
    return (a->defines = text_finish(&defines, &a->memory)) && ok;
}

static bool copy_launches(kerf_answer *a, const schedule *whole) {
    if (!(a->launches = arena_array(&a->memory, whole->count, sizeof *a->launches)))
        return false;
    for (const operation *op = whole->operations; op < whole->operations + whole->count; op++) {
        if (op->kind != STEP_LAUNCH)
            continue;
        kerf_launch *own = &a->launches[a->launch_count++];
        memcpy(own->grid, op->launch.grid, sizeof own->grid);
        memcpy(own->block, op->launch.block, sizeof own->block);
        own->shared_bytes = op->launch.shared_bytes + op->local_bytes;
        if (!(own->kernel = arena_string(&a->memory, op->kernel)))
            return false;
    }
    return true;
}

/* The winner and those within noise of it are tied with one another. */
static bool copy_ties(kerf_answer *a, const choice *chosen) {
    a->ties = "";
    if (!chosen->source || chosen->match != KERF_MATCH_EXACT || chosen->standing != KERF_CURRENT)
        return true;
    const passed_configs *ranking = &chosen->source->ranking;
    text ties = {0};
    bool met_winner = false;
    for (size_t i = 0; i < ranking->count && ranking->items[i]->is_finalist; i++) {
        const passed_config *other = ranking->items[i];
        if (!other->holds || (met_winner && !other->tied))
            continue;
        if (!met_winner && other != chosen->passed && !chosen->passed->tied)
            break;
        met_winner = true;
        if (other != chosen->passed)
            text_printf(&ties, "%s%s", ties.length ? "," : "", other->json);
    }
    return (a->ties = text_finish(&ties, &a->memory)) != NULL;
}

static bool copy_evidence(kerf_answer *a, const choice *chosen) {
    const passed_config *passed = chosen->passed;
    bool is_current = passed && chosen->standing == KERF_CURRENT;
    a->verified_here = chosen->verified_here;
    a->confirmed = is_current && passed->confirmed;
    a->carried = passed && passed->carried;
    a->has_range = is_current && passed->any_size && passed->verified_range;
    if (a->has_range)
        a->verified_range = *passed->verified_range;
    if (chosen->failure && !(a->failure = arena_printf(&a->memory, "it %s", chosen->failure)))
        return false;
    a->unchecked = arena_string(&a->memory, passed ? passed->unchecked : "");
    return a->unchecked && copy_ties(a, chosen);
}

static const char *why_default(const choice *chosen) {
    if (chosen->has_refused || chosen->failure)
        return "no stored configuration is valid and verified for this size";
    if (chosen->has_stale)
        return "the stored results are stale, since the space has changed; `kerf verify --carry` checks them again";
    if (chosen->has_other_constants)
        return "only other constants have been tuned";
    if (chosen->outline.problem.space->objective == KERF_END_TO_END)
        return "nothing has been tuned end to end for this kind of device";
    return "no kernel time has been tuned for this kind of device";
}

static const char *explain(kerf_answer *a, const choice *chosen, const char *trouble) {
    static const char *const standings[] = {"tuned", "stale, since the space has changed: tuned",
                                            "imported and not verified: tuned"};
    if (!chosen->source)
        return arena_printf(
            &a->memory, "the default configuration%s%s: %s", chosen->failure ? ", which " : "",
            chosen->failure ? chosen->failure : "", trouble ? trouble : why_default(chosen));
    bool is_nearest = a->match == KERF_MATCH_NEAREST_SIZE;
    text reason = {0};
    text_add(&reason, standings[a->standing]);
    text_add(&reason,
             a->match == KERF_MATCH_OTHER_DEVICE ? " on the most similar device, " : " on ");
    text_add(&reason, a->device);
    if (a->tuned_size.count > 0)
        text_add(&reason, is_nearest && !chosen->by_rule ? " at the nearest size, " : " at ");
    for (size_t i = 0; i < a->tuned_size.count; i++) {
        text_add(&reason, i ? "x" : "");
        text_add(&reason, a->tuned_size.items[i].text);
    }
    text_add(&reason, chosen->by_rule ? ", and chosen by the rule for its range" : "");
    text_add(&reason, a->carried ? "; carried over from an earlier version of the source" : "");
    return text_finish(&reason, &a->memory);
}

bool answer_make(const choice *chosen, const char *trouble, kerf_answer **out, kerf_error *err) {
    const device_model *device =
        chosen->source ? chosen->source->device : &chosen->outline.problem.device;
    arena memory = {0};
    kerf_answer *a = arena_array(&memory, 1, sizeof *a);
    if (!a)
        return fail_memory(err);
    *a = (kerf_answer){.memory = memory,
                       .match = chosen->match,
                       .standing = chosen->standing,
                       .time_ms = chosen->passed ? chosen->passed->time_ms : NAN,
                       .backend = BACKEND_NAMES[device->backend]};
    if (!(a->device = arena_string(&a->memory, device->name)) || !copy_values(a, chosen) ||
        !copy_launches(a, &chosen->outline.schedules[0]) || !copy_evidence(a, chosen) ||
        !(a->reason = explain(a, chosen, trouble))) {
        kerf_answer_free(a);
        return fail_memory(err);
    }
    *out = a;
    return true;
}

void kerf_answer_free(kerf_answer *answer) {
    if (!answer)
        return;
    arena memory = answer->memory;
    arena_free(&memory);
}

kerf_match kerf_answer_match(const kerf_answer *answer) {
    return answer->match;
}

kerf_standing kerf_answer_standing(const kerf_answer *answer) {
    return answer->standing;
}

const char *kerf_answer_reason(const kerf_answer *answer) {
    return answer->reason;
}

const char *kerf_answer_device(const kerf_answer *answer) {
    return answer->device;
}

const char *kerf_answer_backend(const kerf_answer *answer) {
    return answer->backend;
}

double kerf_answer_time_ms(const kerf_answer *answer) {
    return answer->time_ms;
}

const char *kerf_answer_defines(const kerf_answer *answer) {
    return answer->defines;
}

int kerf_answer_verified_here(const kerf_answer *answer) {
    return answer->verified_here;
}

int kerf_answer_carried(const kerf_answer *answer) {
    return answer->carried;
}

const char *kerf_answer_failure(const kerf_answer *answer) {
    return answer->failure;
}

int kerf_answer_verified_range(const kerf_answer *answer, size_t index, int64_t *least,
                               int64_t *greatest) {
    if (!answer->has_range || index >= answer->size.count)
        return 0;
    *least = answer->verified_range.least[index];
    *greatest = answer->verified_range.greatest[index];
    return 1;
}

static const kerf_value *nth(const value_list *list, size_t index) {
    return index < list->count ? &list->items[index] : NULL;
}

const kerf_value *kerf_answer_parameter(const kerf_answer *answer, size_t index) {
    return nth(&answer->parameters, index);
}

const kerf_value *kerf_answer_constant(const kerf_answer *answer, size_t index) {
    return nth(&answer->constants, index);
}

const kerf_value *kerf_answer_tuned_size(const kerf_answer *answer, size_t index) {
    return nth(&answer->tuned_size, index);
}

const kerf_launch *kerf_answer_launch(const kerf_answer *answer, size_t index) {
    return index < answer->launch_count ? &answer->launches[index] : NULL;
}

const kerf_value *kerf_answer_find(const kerf_answer *answer, const char *name) {
    const value_list *lists[] = {&answer->parameters, &answer->constants};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (strcmp(lists[list]->items[i].name, name) == 0)
                return &lists[list]->items[i];
    return NULL;
}
