#include "tuner/executor/builds.h"

#include "tuner/plan/recipe.h"

#include <stdlib.h>

struct pending_build {
    uint64_t ticket;
    recipe recipe;
    kerf_error refusal; /* why there is no recipe; else its code is KERF_OK */
    const build **builds;
    uint64_t *binary_hashes;
    size_t count; /* the recipe's programs, and then any helpers */
    pending_build *next;
};

static pending_build *append(build_list *list, uint64_t ticket) {
    pending_build **end = &list->first;
    while (*end)
        end = &(*end)->next;
    *end = calloc(1, sizeof **end);
    if (*end)
        (*end)->ticket = ticket;
    return *end;
}

static bool keep(pending_build *own, const build *submitted) {
    own->builds[own->count] = submitted;
    own->count += submitted != NULL;
    return submitted != NULL;
}

static bool submit_programs(build_list *list, pending_build *own, size_t more) {
    recipe *r = &own->recipe;
    size_t count = own->refusal.code == KERF_OK ? r->program_count : 0;
    own->builds = arena_array(&r->memory, count + more, sizeof *own->builds);
    own->binary_hashes = arena_array(&r->memory, count + more, sizeof *own->binary_hashes);
    bool ok = own->builds && own->binary_hashes && own->refusal.code != KERF_NO_MEMORY;
    for (size_t i = 0; ok && i < count; i++)
        ok = keep(own, pool_submit(list->pool, list->device, &r->programs[i]));
    return ok;
}

/* What is left of it must not pass for a configuration that is built. */
static bool give_up(pending_build *own) {
    return fail_memory(&own->refusal);
}

bool builds_add(build_list *list, uint64_t ticket, const problem *p, const value_index *config) {
    pending_build *own = append(list, ticket);
    if (!own)
        return false;
    if (recipe_make(p, config, &own->recipe, &own->refusal))
        own->refusal.code = KERF_OK;
    return submit_programs(list, own, 0) || give_up(own);
}

bool builds_add_reference(build_list *list, uint64_t ticket, const problem *p,
                          const value_index *config, answer_source answer) {
    const space *s = p->space;
    pending_build *own = append(list, ticket);
    if (!own)
        return false;
    bool made = false;
    if (answer == ANSWER_DEFAULT)
        made = recipe_make(p, config, &own->recipe, &own->refusal);
    else if (s->reference == REFERENCE_LAUNCHES)
        made = recipe_make_reference(p, config, &own->recipe, &own->refusal);
    own->refusal.code = made ? KERF_OK : KERF_NOT_FOUND;
    bool ok = submit_programs(list, own, s->buffer_count + 1);
    /* There the run worker has its context first, and compiles the helpers sooner itself. */
    if (BACKEND_TRAITS[s->backend].driver_compiles && !p->device.is_cpu)
        return ok || give_up(own);
    ok = ok && keep(own, pool_submit_helper(list->pool, list->device, INSPECTING_HELPER));
    for (const buffer *b = s->buffers; ok && b < s->buffers + s->buffer_count; b++)
        if (buffer_is_output(b))
            ok = keep(own,
                      pool_submit_helper(list->pool, list->device, (int)problem_buffer_type(p, b)));
    if (ok && !p->device.is_cpu) /* only winners need it, so nothing waits for it */
        ok = pool_submit_helper(list->pool, list->device, SCRUBBING_HELPER) != NULL;
    return ok || give_up(own);
}

static bool is_finished(const pending_build *own) {
    for (size_t i = 0; i < own->count; i++)
        if (!own->builds[i]->done)
            return false;
    return true;
}

static void describe(pending_build *own, finished_build *out) {
    *out = (finished_build){.ticket = own->ticket, .note = ""};
    if (own->refusal.code != KERF_OK) {
        out->failure = measurement_from_error(&own->refusal);
        out->report.failure = &out->failure;
        return;
    }
    for (size_t i = 0; i < own->recipe.program_count; i++) {
        const build *made = own->builds[i];
        out->report.compile_ms += made->compile_ms;
        own->binary_hashes[i] = made->binary_hash;
        if (made->failed) {
            out->failure = measurement_failure(made->status, "%s", made->message);
            out->failure.transient = made->transient;
            out->report.failure = &out->failure;
            return;
        }
        out->note = *made->message ? made->message : out->note;
    }
    out->report.identity = recipe_identity(&own->recipe, own->binary_hashes);
}

static void remove_build(pending_build **link) {
    pending_build *own = *link;
    *link = own->next;
    recipe_free(&own->recipe);
    free(own);
}

bool builds_take_finished(build_list *list, finished_build *out) {
    pending_build **link = &list->first;
    while (*link && !is_finished(*link))
        link = &(*link)->next;
    if (!*link)
        return false;
    describe(*link, out);
    remove_build(link);
    return true;
}

void builds_cancel(build_list *list, bool running_too) {
    while (list->first)
        remove_build(&list->first);
    pool_cancel(list->pool, list->device, running_too);
}
