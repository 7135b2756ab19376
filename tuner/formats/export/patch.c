/* The winner's values in the source's own definitions, as a diff. */
#include "tuner/formats/export/diff.h"
#include "tuner/formats/export/job.h"
#include "tuner/formats/export/patch_launch.h"
#include "tuner/formats/export/patch_winner.h"
#include "tuner/plan/schedule.h"
#include "tuner/space/definitions.h"

#include <stdlib.h>

typedef struct patch {
    selection *chosen;
    const problem *winner;
    replacement *items;
    size_t count;
    arena memory;
    kerf_error *err;
} patch;

/* Whether it stands under #ifndef N or the like, and not under a test of N's value or an #undef,
 * where the source overrules N on purpose. */
static bool is_own_default(const kernel_source *source, const definition *d) {
    bool is_default = false;
    const char *end = source->text + d->at.offset;
    for (const char *line = source->text; code_next_line(line) <= end;
         line = code_next_line(line)) {
        if (!code_directive(line, "if") && !code_directive(line, "elif") &&
            !code_directive(line, "undef"))
            continue;
        char directive[1024];
        snprintf(directive, sizeof directive, "%.*s", (int)(code_line_end(line) - line), line);
        if (find_word(directive, d->name))
            is_default = code_directive(line, "ifndef") || code_directive(line, "ifdef") ||
                         find_word(directive, "defined");
    }
    return is_default;
}

static bool is_patchable(const kernel_source *source, const definition *d, const char *name) {
    return strcmp(d->name, name) == 0 && *source->files && strcmp(d->file, "<source>") != 0 &&
           definition_has_value(d) &&
           (d->is_replaced || (d->is_fallback && is_own_default(source, d)));
}

static bool add_item(patch *p, replacement r) {
    p->items = arena_grow(&p->memory, p->items, p->count, sizeof r);
    if (!p->items || !r.path || !r.text)
        return fail_memory(p->err);
    p->items[p->count++] = r;
    return true;
}

static bool add_replacement(patch *p, const definition *d, const char *digits) {
    char named[PATH_MAX], path[PATH_MAX];
    snprintf(named, sizeof named, "%s%s", *d->file == '/' ? "" : p->winner->space->folder, d->file);
    if (!patch_find_original(p->winner->space, named, path))
        return fail_input(p->err, "cannot read %s: %m", named);
    text contents = {0};
    replacement r = {.path = arena_string(&p->memory, path),
                     .text = arena_printf(&p->memory, "%s%s", *d->value ? "" : " ", digits)};
    bool ok =
        file_read(path, SOURCE_MAX_BYTES, &contents, p->err) &&
        (definition_find_bytes(d, text_string(&contents), &r.start, &r.end) ||
         fail_input(
             p->err,
             "%s:%zu: the definition of %s is not on that line, as after a #line directive; change it to %s by hand",
             named, d->at.line, d->name, digits));
    text_free(&contents);
    return ok && add_item(p, r);
}

static bool add_definitions(patch *p, const char *name, int slot, presence least) {
    const space *s = p->winner->space;
    for (size_t i = 0; i < s->source_count; i++) {
        const kernel_source *source = s->sources[i];
        short_text storage;
        const char *digits = value_text(value_in_source(p->winner, source, slot), &storage);
        for (size_t j = 0; j < source->definition_count; j++) {
            const definition *d = &source->definitions[j];
            if (d->presence >= least && is_patchable(source, d, name) &&
                !add_replacement(p, d, digits))
                return false;
        }
    }
    return true;
}

static void note_by_hand(patch *p, const char *name, int slot) {
    const space *s = p->winner->space;
    short_text storage;
    for (size_t i = 0; i < s->source_count; i++)
        if (find_word(s->sources[i]->text, name)) {
            const char *digits =
                value_text(value_in_source(p->winner, s->sources[i], slot), &storage);
            selection_note(
                p->chosen,
                "%s has no definition to patch; give it the value %s by hand, as with \"#define %s %s\" at the top of %s",
                name, digits, name, digits, s->sources[i]->name);
            return;
        }
    if (s->captured) /* it belongs to the launch */
        return;
    selection_note(
        p->chosen,
        "%s is not in the source; use %s for it by hand, where your program builds or launches the kernel",
        name, value_text(p->winner->slots[slot], &storage));
}

/* A definition that an #if rules out is patched only if there is no other. */
static bool add_setting(patch *p, const char *name, int slot) {
    size_t before = p->count;
    if (!add_definitions(p, name, slot, PRESENCE_PERHAPS) ||
        (p->count == before && !add_definitions(p, name, slot, PRESENCE_NEVER)))
        return false;
    if (p->count == before)
        note_by_hand(p, name, slot);
    return true;
}

/* The winner holds for the constants that it was tuned with, so they go in too. */
static bool add_settings(patch *p) {
    const space *s = p->winner->space;
    for (size_t i = 0; i < s->parameter_count; i++)
        if (!add_setting(p, s->parameters[i].name, SLOT_PARAMETERS + (int)i))
            return false;
    for (size_t i = 0; i < s->constants.count; i++)
        if (!add_setting(p, s->constants.items[i].name, SLOT_CONSTANTS + (int)i))
            return false;
    return true;
}

static bool add_launch(patch *p) {
    launch_patch own;
    if (!patch_launch(p->winner, &p->memory, &own, p->err))
        return false;
    if (p->count)
        selection_note(p->chosen, "other kernels that use these definitions were not checked");
    if (own.by_hand)
        selection_note(p->chosen, "%s", own.by_hand);
    for (size_t i = 0; i < own.count; i++)
        if (!add_item(p, own.items[i]))
            return false;
    return true;
}

static bool write_patch(patch *p, const export_job *job) {
    char base[PATH_MAX];
    diff_find_base(p->items, p->count, base);
    text diff = {0};
    bool ok = diff_write(p->items, p->count, base, &diff, p->err);
    if (ok && diff.length == 0)
        selection_note(p->chosen, "the patch is empty: %s",
                       p->count ? "the source's definitions have these values already"
                       : p->winner->space->captured ? "it has nothing that kerf can change"
                                                    : "the source defines none of these");
    else if (ok && !file_same(base, "."))
        selection_note(p->chosen, "apply the patch in %s", base);
    ok = ok && export_flush(job, &diff, p->err);
    text_free(&diff);
    return ok;
}

static bool check_options(const export_job *job, kerf_error *err) {
    const kerf_filter *filter = job->found->chosen->filter;
    if (!filter->space)
        return fail_input(err, "a patch is for one space; give `space`");
    if (job->all || filter->stale || filter->size_count > 1)
        return fail_input(
            err,
            "a patch holds one current winner; leave out `all` and `stale`, and give `sizes` once at most");
    short_text builtin;
    for (size_t i = 0; space_builtin(i, &builtin); i++)
        if (strcmp(builtin.string, filter->space) == 0)
            return fail_input(err,
                              "%s is built in, so there is no file to patch; use `format` header",
                              filter->space);
    return true;
}

bool export_patch(const export_job *job, kerf_error *err) {
    problem winner;
    space *opened = NULL;
    patch p = {.chosen = job->found->chosen, .winner = &winner, .err = err};
    p.chosen->is_lookup = true;
    bool ok = check_options(job, err) && patch_find_winner(job->found, &opened, &winner, err) &&
              add_settings(&p) && (!opened->captured || add_launch(&p)) && write_patch(&p, job);
    arena_free(&p.memory);
    space_close(opened);
    return ok;
}
