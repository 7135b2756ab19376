#include "tuner/lookup/space_store.h"

#include "tuner/lookup/basis.h"
#include "tuner/space/document.h"

#include <string.h>

space_provenance space_provenance_of(const space *s) {
    return s->document->bundled_sources ? SPACE_BY_NAME : SPACE_FROM_AUTHOR;
}

static bool copy_row(arena *memory, const db_space *row, db_space *out) {
    *out = *row;
    const char **strings[] = {&out->name, &out->fingerprint, &out->bundle, &out->basis.whole,
                              &out->basis.tolerances};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(strings); i++)
        ok = (*strings[i] = arena_string(memory, *strings[i])) != NULL;
    return ok;
}

static bool describe(const space *s, stored_space *out, kerf_error *err) {
    text bundle = {0};
    space_write_bundle(s, &bundle);
    short_text whole = space_basis(s), tolerances = space_tolerances(s);
    db_space row = {.name = s->name,
                    .backend = s->backend,
                    .fingerprint = s->fingerprint.string,
                    .bundle = text_string(&bundle),
                    .basis = {whole.string, tolerances.string}};
    bool ok = !bundle.failed && copy_row(&out->memory, &row, &out->stored[s->backend]);
    text_free(&bundle);
    return ok || fail_memory(err);
}

static bool describe_other_backend(const space *s, backend_id backend, stored_space *out,
                                   kerf_error *err) {
    space *other;
    kerf_error why;
    if (!space_from_document(s->document, backend, KERF_KERNEL_TIME, &other, &why))
        return why.code != KERF_NO_MEMORY || fail_memory(err);
    bool ok = describe(other, out, err);
    space_close(other);
    return ok;
}

typedef struct displacement {
    stored_space *change;
    bool ok;
} displacement;

static bool note_displaced(void *context, const db_space *row) {
    displacement *d = context;
    if (!row->superseded && *row->fingerprint)
        d->ok = copy_row(&d->change->memory, row, &d->change->displaced[row->backend]);
    return d->ok;
}

static bool take_name(db *database, const space *s, stored_space *out, kerf_error *err) {
    displacement d = {out, true};
    bool ok =
        db_each_space(database, s->name, note_displaced, &d, err) && (d.ok || fail_memory(err));
    const db_space *before = &out->displaced[s->backend];
    bool same_code = ok && before->name && strcmp(before->fingerprint, s->fingerprint.string) == 0;
    for (int backend = 0; ok && backend < BACKEND_COUNT; backend++) {
        bool is_unreadable = space_document_backends(s->document) >> backend & 1;
        if (out->stored[backend].name)
            ok = db_put_space(database, &out->stored[backend], err);
        else if (!is_unreadable || !same_code)
            ok = db_retire_space(database, s->name, (backend_id)backend, err);
        out->can_be_withdrawn |= out->displaced[backend].name && !same_code;
    }
    return ok;
}

bool space_store(db *database, const space *s, space_provenance provenance, stored_space *out,
                 kerf_error *err) {
    *out = (stored_space){0};
    if (!describe(s, out, err))
        return false;
    if (provenance == SPACE_BY_NAME)
        return db_keep_space(database, &out->stored[s->backend], err);
    for (backend_id backend = 0; backend < BACKEND_COUNT; backend++)
        if (backend != s->backend && !describe_other_backend(s, backend, out, err))
            return false;
    return db_begin(database, err) && db_end(database, take_name(database, s, out, err), err);
}

bool space_withdraw(db *database, const stored_space *change, kerf_error *err) {
    if (!change->can_be_withdrawn)
        return true;
    if (!db_begin(database, err))
        return false;
    bool ok = true;
    for (int backend = 0; ok && backend < BACKEND_COUNT; backend++) {
        const db_space *stored = &change->stored[backend], *displaced = &change->displaced[backend];
        if (stored->name)
            ok = db_withdraw_space(database, stored, displaced->name ? displaced : NULL, err);
        else if (displaced->name)
            ok = db_put_space(database, displaced, err);
    }
    return db_end(database, ok, err);
}

void stored_space_free(stored_space *stored) {
    arena_free(&stored->memory);
}

typedef struct basis_finder {
    db_space *found;
    size_t count;
    arena memory;
    bool ok;
    kerf_error *err;
} basis_finder;

static bool find_missing_basis(void *context, const db_space *row) {
    basis_finder *f = context;
    space *s;
    kerf_error why;
    if (row->superseded || !*row->fingerprint || *row->basis.whole)
        return true;
    if (!space_from_bundle(row->bundle, "", row->backend, KERF_KERNEL_TIME, &s, &why))
        return f->ok = why.code != KERF_NO_MEMORY || fail_memory(f->err);
    short_text whole = space_basis(s), tolerances = space_tolerances(s);
    space_close(s);
    db_space completed = *row;
    completed.basis = (db_basis){whole.string, tolerances.string};
    f->found = arena_grow(&f->memory, f->found, f->count, sizeof *f->found);
    f->ok = (f->found && copy_row(&f->memory, &completed, &f->found[f->count++])) ||
            fail_memory(f->err);
    return f->ok;
}

bool space_store_missing_bases(db *database, kerf_error *err) {
    basis_finder f = {.ok = true, .err = err};
    bool ok = db_each_space(database, NULL, find_missing_basis, &f, err) && f.ok;
    for (size_t i = 0; ok && i < f.count; i++)
        ok = db_keep_space(database, &f.found[i], err);
    arena_free(&f.memory);
    return ok;
}
